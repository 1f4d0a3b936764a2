# ViewX as published, on MultiRoom-N6.
base: viewx-paper
env: MiniGrid-MultiRoom-N6-v0
frames: 10M

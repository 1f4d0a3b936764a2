# ViewX as published, on MultiRoom-N7-S8.
base: viewx-paper
env: MiniGrid-MultiRoom-N7-S8-v0
frames: 10M

# ViewX as published, on MultiRoom-N12-S10.
base: viewx-paper
env: MiniGrid-MultiRoom-N12-S10-v0
frames: 10M

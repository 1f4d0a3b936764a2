# ViewX as published, on ObstructedMaze-2Dlhb.
base: viewx-paper
env: MiniGrid-ObstructedMaze-2Dlhb-v0
frames: 20M
bonus: {coef: 0.02}

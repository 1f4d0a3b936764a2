# ViewX as published, on ObstructedMaze-2Dlh.
base: viewx-paper
env: MiniGrid-ObstructedMaze-2Dlh-v0
frames: 12M
bonus: {coef: 0.02}

# ViewX as published, on ObstructedMaze-Full.
base: viewx-paper
env: MiniGrid-ObstructedMaze-Full-v0
frames: 120M
bonus: {coef: 0.02}

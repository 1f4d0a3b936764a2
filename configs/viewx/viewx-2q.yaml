# ViewX as published, on ObstructedMaze-2Q.
base: viewx-paper
env: MiniGrid-ObstructedMaze-2Q-v0
frames: 120M
bonus: {coef: 0.02}

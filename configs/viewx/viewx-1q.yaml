# ViewX as published, on ObstructedMaze-1Q.
base: viewx-paper
env: MiniGrid-ObstructedMaze-1Q-v0
frames: 120M
bonus: {coef: 0.02}

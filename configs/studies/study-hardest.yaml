# The three largest ObstructedMaze tasks. Full's episodes of 3,600 steps get settings of their own.
base: parts/two-epochs
seeds: 10-12
bonus: viewx
frames: 20M
variants:
  1Q: {env: MiniGrid-ObstructedMaze-1Q-v0}
  2Q: {env: MiniGrid-ObstructedMaze-2Q-v0}
  Full:
    env: MiniGrid-ObstructedMaze-Full-v0
    bonus: {lam: 3, coef: 0.004}
    learner: {gamma: 0.995, lr: 0.002}
    network: {widths: [128, 128], core_size: 128}

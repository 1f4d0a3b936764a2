# RIDE-SimCLR as in the RIDE-SimCLR paper, on MultiRoom-N7-S8.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N7-S8-v0
bonus: {name: ride-simclr, coef: 0.05}
learner: {num_envs: 8}

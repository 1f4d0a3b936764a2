# RIDE-SimCLR as in the RIDE-SimCLR paper, on MultiRoom-N12-S10.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N12-S10-v0
bonus: {name: ride-simclr, coef: 0.01, lr: 5e-5}
learner: {num_envs: 8, entropy: 1e-4, lr: 5e-5}

# RIDE-SimCLR as in the RIDE-SimCLR paper, on MultiRoom-N7-S4-NoisyTV.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N7-S4-NoisyTV-v0
bonus: {name: ride-simclr, coef: 0.01}
learner: {num_envs: 8}

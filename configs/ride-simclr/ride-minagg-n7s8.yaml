# RIDE-MinAgg as in the RIDE-SimCLR paper, on MultiRoom-N7-S8.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N7-S8-v0
bonus: {name: ride-minagg, coef: 0.5, forward_coef: 10, inverse_coef: 0.1}
learner: {entropy: 1e-3}

# RIDE as in the RIDE-SimCLR paper, on MultiRoom-N7-S4-NoisyTV.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N7-S4-NoisyTV-v0
bonus: {name: ride, coef: 0.1, forward_coef: 10, inverse_coef: 0.1}

# RIDE as in the RIDE-SimCLR paper, on KeyCorridorS3R3.
base: parts/simclr-paper
env: MiniGrid-KeyCorridorS3R3-v0
bonus: {name: ride, coef: 0.1, forward_coef: 10, inverse_coef: 0.1}

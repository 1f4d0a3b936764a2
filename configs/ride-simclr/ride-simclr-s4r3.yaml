# RIDE-SimCLR as in the RIDE-SimCLR paper, on KeyCorridorS4R3.
base: parts/simclr-paper
env: MiniGrid-KeyCorridorS4R3-v0
bonus: {name: ride-simclr, coef: 0.025}
learner: {num_envs: 8}

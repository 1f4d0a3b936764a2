# EC-SimCLR as in the RIDE-SimCLR paper, on KeyCorridorS3R3.
base: parts/simclr-paper
env: MiniGrid-KeyCorridorS3R3-v0
bonus: {name: ec-simclr, coef: 0.01}
learner: {num_envs: 8}

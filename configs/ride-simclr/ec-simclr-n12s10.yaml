# EC-SimCLR as in the RIDE-SimCLR paper, on MultiRoom-N12-S10.
base: parts/simclr-paper
env: MiniGrid-MultiRoom-N12-S10-v0
bonus: {name: ec-simclr, coef: 0.025}
learner: {num_envs: 8}

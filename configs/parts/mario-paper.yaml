# The RIDE-SimCLR paper's Mario runs (its Appendix F), with the networks of RIDE's code.
base: parts/simclr-paper
env: "mario:1-1"
task_agnostic: true
frames: 10M
learner: {num_envs: 8, unroll: 20, entropy: 1e-4}
network: {input: scaled, channels: [32, 32, 32, 32]}
bonus: {coef: 0.05, loss_scale: 20, network: {channels: [32, 32, 32, 32]}}

# The learner and the policy of ViewX's task-driven runs (its Appendix A.1).
base: published-impala
frames: 10M
learner: {decay_frames: 500M}
network: {channels: [32, 128, 512], strides: [1, 2], widths: [1024, 1024], core_size: 1024}

# The learner and the policy of ViewX's task-agnostic runs (its Appendix A.2).
base: published-impala
task_agnostic: true
frames: 10M
learner: {num_envs: 8, decay_frames: 100M}
network: {widths: [1024, 1024], core_size: 1024}

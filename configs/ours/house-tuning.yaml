# The same 4 settings of the learner for each bonus of `house-study`, on other seeds and with half the frames.
base: house-study
seeds: 100-101
frames: 1M
sweep:
  learner.gamma: [0.9, 0.98]
  learner.barrier: [0.01, 0.1]

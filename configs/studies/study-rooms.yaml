# RIDE-SimCLR and RIDE under our settings, with no reward, on MultiRoom-N10-S6.
base: parts/two-epochs
seeds: 10-12
env: MiniGrid-MultiRoom-N10-S6-v0
task_agnostic: true
frames: 1.5M
sweep:
  bonus: [ride-simclr, ride]

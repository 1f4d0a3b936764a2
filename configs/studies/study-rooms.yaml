# RIDE-SimCLR and RIDE under our defaults, with no reward, on MultiRoom-N10-S6.
seeds: 10-12
env: MiniGrid-MultiRoom-N10-S6-v0
task_agnostic: true
frames: 1.5M
sweep:
  bonus: [ride-simclr, ride]

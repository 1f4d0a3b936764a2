# The bonuses that solve MultiRoom-N7-S8 with their defaults.
env: MiniGrid-MultiRoom-N7-S8-v0
frames: 2M
seeds: [0, 1, 2]
devices: {batch: 1}
sweep:
  bonus: [ride-simclr, ride, ride-minagg, ec-simclr, noveld, e3b, none]

# Every bonus under our defaults, with one budget, on MultiRoom-N7-S8 and KeyCorridorS4R3.
seeds: 10-12
frames: 2.5M
sweep:
  env: [MiniGrid-MultiRoom-N7-S8-v0, MiniGrid-KeyCorridorS4R3-v0]
  bonus: [viewx, ec-simclr, ride-simclr, ride-minagg, ride, noveld, e3b, ec, cbet, made, count, icm, rnd, none]

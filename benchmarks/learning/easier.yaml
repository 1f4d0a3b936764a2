# The other bonuses with their defaults, each on a task where no bonus is not enough.
frames: 1M
seeds: [0, 1, 2]
devices: {batch: 1}
variants:
  none-6-rooms: {env: MiniGrid-MultiRoom-N4-S5-v0, bonus: none}
  count: {env: MiniGrid-MultiRoom-N4-S5-v0, bonus: count}
  cbet: {env: MiniGrid-MultiRoom-N4-S5-v0, bonus: cbet}
  rnd: {env: MiniGrid-MultiRoom-N4-S5-v0, bonus: rnd}
  icm: {env: MiniGrid-MultiRoom-N4-S5-v0, bonus: icm}
  none-4-rooms: {env: MiniGrid-MultiRoom-N4-S5-v1, bonus: none}
  ec: {env: MiniGrid-MultiRoom-N4-S5-v1, bonus: ec}
  none-unlock: {env: MiniGrid-UnlockPickup-v0, bonus: none}
  made: {env: MiniGrid-UnlockPickup-v0, bonus: made}

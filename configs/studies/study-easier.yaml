# The weaker bonuses, each on a task that is too hard without one, and ViewX under our IMPALA.
base: parts/two-epochs
seeds: 10-12
frames: 1M
env: MiniGrid-MultiRoom-N4-S5-v0
variants:
  none: {bonus: none}
  count: {bonus: count}
  cbet: {bonus: cbet}
  rnd: {bonus: rnd}
  icm: {bonus: icm}
  ec-ungated: {base: parts/ec-ungated, env: MiniGrid-MultiRoom-N4-S5-v1}
  made-tabular: {env: MiniGrid-UnlockPickup-v0, bonus: {name: made-tabular, window: 1024}}
  viewx under IMPALA: {env: MiniGrid-MultiRoom-N7-S8-v0, frames: 2M, learner: impala}

# Fourteen bonuses with two epochs and the best settings of study-tuning, on MultiRoom-N7-S8 and KeyCorridorS4R3.
base: parts/two-epochs
seeds: 10-12
frames: 2.5M
sweep:
  env: [MiniGrid-MultiRoom-N7-S8-v0, MiniGrid-KeyCorridorS4R3-v0]
variants:
  viewx with coef 0.03: {bonus: {name: viewx, coef: 0.03}}
  ec-simclr: {bonus: ec-simclr}
  ride-simclr: {bonus: ride-simclr}
  ride-minagg: {bonus: ride-minagg}
  ride: {bonus: ride}
  noveld: {bonus: noveld}
  e3b: {bonus: e3b}
  ec-ungated: {base: parts/ec-ungated}
  cbet with coef 0.003: {bonus: {name: cbet, coef: 0.003}}
  made-tabular: {bonus: {name: made-tabular, window: 1024}}
  count with counts episodic: {bonus: {name: count, counts: episodic}}
  icm: {bonus: icm}
  rnd: {bonus: rnd}
  none: {bonus: none}

# The grid behind study-league, on a seed of its own: each bonus gets its defaults, two other alphas and a change of its own.
base: parts/two-epochs
seeds: 100
frames: 2.5M
sweep:
  env: [MiniGrid-MultiRoom-N7-S8-v0, MiniGrid-KeyCorridorS4R3-v0]
variants:
  viewx: {bonus: viewx}
  viewx with coef 0.003: {bonus: {name: viewx, coef: 0.003}}
  viewx with coef 0.03: {bonus: {name: viewx, coef: 0.03}}
  viewx with lam 0.3: {bonus: {name: viewx, lam: 0.3}}
  ec-simclr: {bonus: ec-simclr}
  ec-simclr with coef 0.003: {bonus: {name: ec-simclr, coef: 0.003}}
  ec-simclr with coef 0.03: {bonus: {name: ec-simclr, coef: 0.03}}
  ec-simclr with reach 4: {bonus: {name: ec-simclr, reach: 4}}
  ride-simclr: {bonus: ride-simclr}
  ride-simclr with coef 0.003: {bonus: {name: ride-simclr, coef: 0.003}}
  ride-simclr with coef 0.03: {bonus: {name: ride-simclr, coef: 0.03}}
  ride-simclr with reach 4: {bonus: {name: ride-simclr, reach: 4}}
  ride-minagg: {bonus: ride-minagg}
  ride-minagg with coef 0.003: {bonus: {name: ride-minagg, coef: 0.003}}
  ride-minagg with coef 0.03: {bonus: {name: ride-minagg, coef: 0.03}}
  ride-minagg with forward_coef 1: {bonus: {name: ride-minagg, forward_coef: 1}}
  ride: {bonus: ride}
  ride with coef 0.003: {bonus: {name: ride, coef: 0.003}}
  ride with coef 0.03: {bonus: {name: ride, coef: 0.03}}
  ride with forward_coef 1: {bonus: {name: ride, forward_coef: 1}}
  noveld: {bonus: noveld}
  noveld with coef 0.003: {bonus: {name: noveld, coef: 0.003}}
  noveld with coef 0.03: {bonus: {name: noveld, coef: 0.03}}
  noveld with lr 1e-4: {bonus: {name: noveld, lr: 1e-4}}
  e3b: {bonus: e3b}
  e3b with coef 0.003: {bonus: {name: e3b, coef: 0.003}}
  e3b with coef 0.03: {bonus: {name: e3b, coef: 0.03}}
  e3b with ridge 1: {bonus: {name: e3b, ridge: 1}}
  ec-ungated: {base: parts/ec-ungated}
  ec-ungated with coef 0.003: {base: parts/ec-ungated, bonus: {coef: 0.003}}
  ec-ungated with coef 0.03: {base: parts/ec-ungated, bonus: {coef: 0.03}}
  ec-ungated with aggregate max: {base: parts/ec-ungated, bonus: {aggregate: max}}
  cbet: {bonus: cbet}
  cbet with coef 0.003: {bonus: {name: cbet, coef: 0.003}}
  cbet with coef 0.03: {bonus: {name: cbet, coef: 0.03}}
  cbet with counts random: {bonus: {name: cbet, counts: random}}
  made-tabular: {bonus: {name: made-tabular, window: 1024}}
  made-tabular with coef 0.003: {bonus: {name: made-tabular, coef: 0.003, window: 1024}}
  made-tabular with coef 0.03: {bonus: {name: made-tabular, coef: 0.03, window: 1024}}
  made-tabular with window 128: {bonus: {name: made-tabular, window: 128}}
  count: {bonus: count}
  count with coef 0.003: {bonus: {name: count, coef: 0.003}}
  count with coef 0.03: {bonus: {name: count, coef: 0.03}}
  count with counts episodic: {bonus: {name: count, counts: episodic}}
  icm: {bonus: icm}
  icm with coef 0.003: {bonus: {name: icm, coef: 0.003}}
  icm with coef 0.03: {bonus: {name: icm, coef: 0.03}}
  icm with lr 1e-4: {bonus: {name: icm, lr: 1e-4}}
  rnd: {bonus: rnd}
  rnd with coef 0.003: {bonus: {name: rnd, coef: 0.003}}
  rnd with coef 0.03: {bonus: {name: rnd, coef: 0.03}}
  rnd with lr 1e-4: {bonus: {name: rnd, lr: 1e-4}}
  none: {bonus: none}
  none with entropy 0.003: {bonus: none, learner: {entropy: 0.003}}
  none with entropy 0.03: {bonus: none, learner: {entropy: 0.03}}
  none with barrier 0.1: {bonus: none, learner: {barrier: 0.1}}

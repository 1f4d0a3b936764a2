# Highly ranked bonuses that score 0 on the league's one level, with their chosen settings and 3 times its frames.
seeds: 10-12
env: {id: MiniGrid-LockedRoom-v0, num_levels: 1}
frames: 4.5M
variants:
  re3: {bonus: {name: re3, coef: 0.0083, neighbours: 3}}
  ec-simclr: {bonus: {name: ec-simclr, coef: 0.0058, temperature: 0.03}}
  viewx-events: {bonus: {name: viewx-events, coef: 0.036, lam: 3, mu: 10}}

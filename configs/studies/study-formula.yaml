# ViewX's ablations and its study of lambda, under our settings.
base: parts/two-epochs
seeds: 10-12
env: MiniGrid-KeyCorridorS4R3-v0
frames: 2.5M
variants:
  viewx: {bonus: viewx}
  viewx-r1: {bonus: viewx-r1}
  viewx-r2: {bonus: viewx-r2}
  viewx-r3: {bonus: viewx-r3}
  viewx-location: {bonus: viewx-location}
  lambda 0.001: {bonus: {name: viewx, lam: 0.001}}
  lambda 0.01: {bonus: {name: viewx, lam: 0.01}}
  lambda 0.05: {bonus: {name: viewx, lam: 0.05}}
  lambda 0.1: {bonus: {name: viewx, lam: 0.1}}

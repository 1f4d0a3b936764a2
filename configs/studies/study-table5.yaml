# ViewX's Table 5 with our settings: no reward on BlockedUnlockPickup. Score it with `eval --env table5`.
base: parts/two-epochs
seeds: 10-12
env: MiniGrid-BlockedUnlockPickup-v0
task_agnostic: true
frames: 2.5M
variants:
  viewx: {bonus: viewx}
  viewx with raw integers: {bonus: viewx, network: {input: raw}}
  viewx-r1: {bonus: viewx-r1}
  viewx-r2: {bonus: viewx-r2}
  viewx-r3: {bonus: viewx-r3}
  viewx-r3 with lambda 0: {bonus: {name: viewx-r3, lam: 0}}
  cbet: {bonus: cbet}
  count: {bonus: count}

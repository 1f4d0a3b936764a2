# What earns the gain: our settings, with each departure from ViewX as published taken away in turn.
base: parts/two-epochs
seeds: 10-12
frames: 2.5M
sweep:
  env: [MiniGrid-KeyCorridorS5R3-v0, MiniGrid-BlockedUnlockPickup-v0]
variants:
  viewx: {bonus: viewx}
  no bonus: {bonus: none}
  counts without the map: {bonus: {name: count, counts: episodic}}
  lambda 0.01: {bonus: {name: viewx, lam: 0.01}}
  not standardised: {bonus: {name: viewx, standardise: false}}
  no fade: {bonus: {name: viewx, fade: none}}
  IMPALA: {bonus: viewx, learner: {name: impala, barrier: 0.02, value_coef: 4}}
  no barrier: {bonus: viewx, learner: {barrier: 0}}
  value weight 0.5: {bonus: viewx, learner: {value_coef: 0.5}}
  no previous action: {bonus: viewx, network: {previous_action: false}}
  no colour match: {bonus: viewx, network: {colours: near}}
  raw integers: {bonus: viewx, network: {input: raw}}

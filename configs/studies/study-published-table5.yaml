# ViewX and R3 without reward, as published but for a small network.
seeds: 10-12
variants:
  viewx: {base: [agnostic-viewx, parts/small-policy]}
  viewx-r3: {base: [agnostic-viewx-r3, parts/small-policy]}

# ViewX's learned map and the other baselines, to stand beside `houses`.
base: parts/house
seeds: 10
variants:
  viewx-learned: {bonus: {name: viewx-learned, hash_bits: 128, network: {channels: [8, 16, 16]}}}
  cbet: {bonus: {name: cbet, hash_bits: 128}}
  ride: {bonus: {name: ride, hash_bits: 128, network: {channels: [8, 16, 16]}}}
  rnd: {bonus: {name: rnd, network: {channels: [8, 16, 16]}}}

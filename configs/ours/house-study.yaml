# ViewX's experiment in 3D, at its paper's budget. Each bonus has the learner's settings that `house-tuning` chose for it.
base: parts/house-pixels
seeds: 10-12
variants:
  viewx:
    bonus: {name: viewx, hash_bits: 128}
    learner: {gamma: 0.98, barrier: 0.01}
  viewx-learned:
    bonus: {name: viewx-learned, hash_bits: 128, network: &pixels {patches: true, strides: [4, 2], channels: [32, 32, 32]}}
    learner: {gamma: 0.98, barrier: 0.01}
  viewx-r1:
    bonus: {name: viewx-r1, hash_bits: 128}
    learner: {gamma: 0.98, barrier: 0.01}
  viewx-r2:
    bonus: {name: viewx-r2, hash_bits: 128}
    learner: {gamma: 0.98, barrier: 0.01}
  viewx-r3:
    bonus: {name: viewx-r3, hash_bits: 128}
    learner: {gamma: 0.9, barrier: 0.01}
  count:
    bonus: {name: count, hash_bits: 128, count_slots: 4M}
    learner: {gamma: 0.9, barrier: 0.1}
  cbet:
    bonus: {name: cbet, hash_bits: 128}
    learner: {gamma: 0.98, barrier: 0.1}
  ride:
    bonus: {name: ride, hash_bits: 128, network: *pixels}
    learner: {gamma: 0.9, barrier: 0.1}
  rnd:
    bonus: {name: rnd, network: *pixels}
    learner: {gamma: 0.9, barrier: 0.1}

# ViewX's R1 as published, with no extrinsic reward, in Habitat's apartment_0.
base: parts/habitat-paper
bonus: {name: viewx-r1, hash_bits: 128, coef: 0.005, lam: 1, discount: sqrt, shared_counts: false}

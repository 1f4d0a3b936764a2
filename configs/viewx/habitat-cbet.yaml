# C-BET as published, with no extrinsic reward, in Habitat's apartment_0.
base: parts/habitat-paper
bonus: {name: cbet, hash_bits: 128, coef: 0.005, shared_counts: false}

# Counts as published, with no extrinsic reward, in Habitat's apartment_0.
base: parts/habitat-paper
bonus: {name: count, hash_bits: 128, coef: 0.005, counts: lifelong, shared_counts: false, count_slots: 1M}

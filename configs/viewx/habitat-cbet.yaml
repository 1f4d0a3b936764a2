# C-BET as published, with no extrinsic reward, in Habitat's apartment_0.
base: parts/habitat-paper
bonus: {name: cbet, coef: 0.005, shared_counts: false}

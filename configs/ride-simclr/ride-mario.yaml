# RIDE with no extrinsic reward on Mario's level 1-1.
base: parts/mario-paper
bonus: {name: ride, hash_bits: 128, forward_coef: 10, inverse_coef: 0.1}

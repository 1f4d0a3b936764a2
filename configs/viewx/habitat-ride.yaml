# RIDE as published, with no extrinsic reward, in Habitat's apartment_0.
base: [parts/habitat-paper, parts/embedding]
bonus: {name: ride, hash_bits: 128, coef: 0.1, forward_coef: 1, inverse_coef: 0.1, network: {channels: [32, 32, 32, 32, 32]}}

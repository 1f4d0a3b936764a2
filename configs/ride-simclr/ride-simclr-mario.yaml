# RIDE-SimCLR with no extrinsic reward on Mario's level 1-1.
base: parts/mario-paper
bonus: {name: ride-simclr, hash_bits: 128}

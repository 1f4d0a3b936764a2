# RIDE-SimCLR with no extrinsic reward on Mario's level 1-1.
base: parts/mario-paper
bonus: ride-simclr

# RIDE-SimCLR with its published learner and embedding, but a small policy, for the first 5M frames.
seeds: 10-12
variants:
  ride-simclr: {base: [ride-simclr-n7s8, parts/small-policy], frames: 5M, learner: {decay_frames: 30M}}
  ride-simclr without reward: {base: [ride-simclr-n10s6, parts/small-policy], frames: 5M, learner: {decay_frames: 50M}}

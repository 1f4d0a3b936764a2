# RIDE-SimCLR's four variants with their published learner and embedding, but a small policy, for the first 5M frames.
seeds: 10-12
variants:
  ride: {base: [ride-n7s8, parts/small-policy], frames: 5M, learner: {decay_frames: 30M}}
  ride-minagg: {base: [ride-minagg-n7s8, parts/small-policy], frames: 5M, learner: {decay_frames: 30M}}
  ride-simclr: {base: [ride-simclr-n7s8, parts/small-policy], frames: 5M, learner: {decay_frames: 30M}}
  ec-simclr: {base: [ec-simclr-n7s8, parts/small-policy], frames: 5M, learner: {decay_frames: 30M}}

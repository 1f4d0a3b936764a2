# KeyCorridorS4R3 as in the RIDE-SimCLR paper, but with a small policy, for the first 10M frames.
seeds: 10-12
variants:
  ec-simclr: {base: [ec-simclr-s4r3, parts/small-policy], frames: 10M, learner: {decay_frames: 30M}}
  ride-simclr: {base: [ride-simclr-s4r3, parts/small-policy], frames: 10M, learner: {decay_frames: 30M}}
  ride: # The paper gives no settings for RIDE on this task, so it has those of KeyCorridorS3R3.
    base: [ride-s3r3, parts/small-policy]
    env: MiniGrid-KeyCorridorS4R3-v0
    frames: 10M
    learner: {decay_frames: 30M}

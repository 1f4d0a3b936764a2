# Whether ViewX helps in Craftax-Classic, at 1M frames.
base: craftax
seeds: 10-12
sweep:
  bonus: [none, viewx]

# Which bonus suits the whole of Craftax, at 1M frames. These are tuning seeds, and `study-craftax` has the results.
base: craftax
env: {id: "craftax:Craftax-Symbolic-v1", summarise_view: true}
seeds: 100-101
bonus: {coef: 0.005}
sweep:
  bonus: [rnd, noveld, viewx, e3b, ec-simclr]

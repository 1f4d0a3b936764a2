# Two tasks on which plain PPO is known to fail. Without ViewX's sensors, the default bonus is noveld-counts.
seeds: 10-12
frames: 500k
variants:
  sea none: {env: &sea {id: "gymnax:DeepSea-bsuite", kwargs: {size: 20}}, bonus: none}
  sea noveld: {env: *sea, bonus: noveld}
  sea count: {env: *sea, bonus: count}
  sea default: {env: *sea, bonus: noveld-counts}
  car none: {env: "gym:MountainCarContinuous-v0", bonus: none}
  car default: {env: "gym:MountainCarContinuous-v0", bonus: noveld-counts}

# Bonuses that learn almost nothing on a task of the league, with their chosen settings and 3 times its frames.
seeds: 10-12
variants:
  ec-simclr on one level:
    env: &level {id: MiniGrid-LockedRoom-v0, num_levels: 1}
    frames: 4.5M
    bonus: {name: ec-simclr, coef: 0.0058, temperature: 0.03}
  viewx-events on one level: {env: *level, frames: 4.5M, bonus: {name: viewx-events, coef: 0.036, lam: 3, mu: 10}}
  noveld with noise:
    env: &noisy {id: MiniGrid-UnlockPickup-v0, noise: 0.1}
    frames: 3M
    bonus: {name: noveld, coef: 0.0083, lr: 3e-4, scale: 0.2, count_key: noisy_view}
  ride with noise: {env: *noisy, frames: 3M, bonus: {name: ride, count_key: noisy_view}}

# ViewX's R2 as published, with no extrinsic reward, on BlockedUnlockPickup.
base: parts/agnostic-paper
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: viewx-r2, coef: 0.005, lam: 1, discount: sqrt, shared_counts: false}

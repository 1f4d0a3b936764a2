# ViewX's R3 as published, with no extrinsic reward, on BlockedUnlockPickup.
base: parts/agnostic-paper
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: viewx-r3, coef: 0.005, lam: 1, discount: sqrt, shared_counts: false}

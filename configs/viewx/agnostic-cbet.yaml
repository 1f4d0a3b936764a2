# C-BET as published, with no extrinsic reward, on BlockedUnlockPickup.
base: parts/agnostic-paper
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: cbet, coef: 0.005, shared_counts: false}

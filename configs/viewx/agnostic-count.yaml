# Counts as published, with no extrinsic reward, on BlockedUnlockPickup.
base: parts/agnostic-paper
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: count, coef: 0.005, counts: lifelong, shared_counts: false, count_slots: 1M}

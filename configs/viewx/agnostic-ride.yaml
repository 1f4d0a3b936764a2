# RIDE as published, with no extrinsic reward, on BlockedUnlockPickup.
base: [parts/agnostic-paper, parts/embedding]
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: ride, coef: 0.1, forward_coef: 1, inverse_coef: 0.1}

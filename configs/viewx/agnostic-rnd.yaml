# RND as published, with no extrinsic reward, on BlockedUnlockPickup.
base: [parts/agnostic-paper, parts/embedding]
env: MiniGrid-BlockedUnlockPickup-v0
bonus: {name: rnd, coef: 0.1, loss_coef: 0.1}

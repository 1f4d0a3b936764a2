# Our own task-agnostic ViewX on BlockedUnlockPickup: PPO and the small network, a few minutes on a CPU.
base: parts/two-epochs
env: MiniGrid-BlockedUnlockPickup-v0
task_agnostic: true
frames: 4M
bonus: {name: viewx, lam: 0.3, discount: sqrt}
learner: {entropy: 0.03}

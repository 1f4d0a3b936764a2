# Our settings on BlockedUnlockPickup, on three tasks like it that tuning never saw, and on the default task.
base: parts/two-epochs
seeds: 10-12
bonus: viewx
frames: 1.5M
variants:
  BlockedUnlockPickup: {env: MiniGrid-BlockedUnlockPickup-v0, frames: 3M}
  UnlockPickup: {env: MiniGrid-UnlockPickup-v0}
  1Dlhb: {env: MiniGrid-ObstructedMaze-1Dlhb-v0}
  DoorKey-8x8: {env: MiniGrid-DoorKey-8x8-v0}
  S3R3: {env: MiniGrid-KeyCorridorS3R3-v0, frames: 1M}

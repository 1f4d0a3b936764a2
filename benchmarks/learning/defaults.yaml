# The defaults, with only the task and the budget changed.
seeds: [0, 1, 2]
devices: {batch: 1}
variants:
  viewx: {env: MiniGrid-KeyCorridorS3R3-v0}
  none: {env: MiniGrid-KeyCorridorS3R3-v0, bonus: none}
  viewx-n12s10: {env: MiniGrid-MultiRoom-N12-S10-v0, frames: 2M}
  viewx-2dlh: {env: MiniGrid-ObstructedMaze-2Dlh-v0, frames: 3M}
  viewx-impala: {env: MiniGrid-MultiRoom-N7-S8-v0, frames: 2M, learner: impala}

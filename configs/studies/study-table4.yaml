# Our defaults on the tasks of ViewX's Table 4, with a quarter of its frames.
seeds: 10-12
variants:
  S4R3: {env: MiniGrid-KeyCorridorS4R3-v0, frames: 2.5M}
  S5R3: {env: MiniGrid-KeyCorridorS5R3-v0, frames: 3.75M}
  S6R3: {env: MiniGrid-KeyCorridorS6R3-v0, frames: 5M}
  N12-S10: {env: MiniGrid-MultiRoom-N12-S10-v0, frames: 2.5M}
  2Dlh: {env: MiniGrid-ObstructedMaze-2Dlh-v0, frames: 3M}
  2Dlhb: {env: MiniGrid-ObstructedMaze-2Dlhb-v0, frames: 5M}

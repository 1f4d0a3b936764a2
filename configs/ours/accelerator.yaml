# The defaults, sized for a GPU or a TPU: 32 seeds at once on KeyCorridorS4R3.
env: MiniGrid-KeyCorridorS4R3-v0
frames: 2.5M
seeds: 0-31

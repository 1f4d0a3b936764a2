# Shaped for a GPU or a TPU: 32 seeds at once on KeyCorridorS4R3, each with a wide batch.
base: parts/wide-batch
env: MiniGrid-KeyCorridorS4R3-v0
seeds: 0-31

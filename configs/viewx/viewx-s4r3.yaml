# ViewX as published, on KeyCorridorS4R3.
base: viewx-paper
env: MiniGrid-KeyCorridorS4R3-v0
frames: 10M

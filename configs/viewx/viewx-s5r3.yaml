# ViewX as published, on KeyCorridorS5R3.
base: viewx-paper
env: MiniGrid-KeyCorridorS5R3-v0
frames: 15M

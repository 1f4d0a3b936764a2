# ViewX as published, on KeyCorridorS6R3.
base: viewx-paper
env: MiniGrid-KeyCorridorS6R3-v0
frames: 20M

# ViewX as published, on KeyCorridorS3R3.
base: viewx-paper
env: MiniGrid-KeyCorridorS3R3-v0
frames: 10M

# RND as the ViewX paper ran it, on KeyCorridorS4R3.
base: [viewx-network, parts/embedding]
env: MiniGrid-KeyCorridorS4R3-v0
bonus:
  name: rnd
  coef: 0.1
  loss_coef: 0.1
  network: {channels: [32, 128, 512], strides: [1, 2], widths: [2048, 1024]}

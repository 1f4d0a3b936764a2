# RIDE as the ViewX paper ran it, on KeyCorridorS4R3. On KeyCorridorS3R3 its coef is 0.1.
base: [viewx-network, parts/embedding]
env: MiniGrid-KeyCorridorS4R3-v0
bonus:
  name: ride
  coef: 0.5
  forward_coef: 10
  inverse_coef: 0.1
  network: {channels: [32, 128, 512], strides: [1, 2], widths: [2048, 1024]}

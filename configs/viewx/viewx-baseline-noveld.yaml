# NovelD as the ViewX paper ran it, on KeyCorridorS4R3. Its counts read the privileged full state.
base: [viewx-network, parts/embedding]
env: MiniGrid-KeyCorridorS4R3-v0
bonus:
  name: noveld
  coef: 0.05
  count_key: full_state
  optimiser: adam
  loss_coef: 0.1
  frozen_encoder: true
  head_widths: [1024, 1024, 128, 128]
  target_widths: [128, 128, 128]
  embedding_size: 128
  network: {channels: [32, 128, 512], strides: [1, 2], widths: [2048, 1024]}

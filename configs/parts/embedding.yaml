# How the papers train the networks of a bonus. They sum its loss over an unroll of 100 steps.
bonus:
  optimiser: rmsprop
  lr: 1e-4
  max_grad_norm: 40
  minibatches: 1
  loss_scale: 100
  embedding_size: 0
  head_widths: [256]
  network: {input: scaled, channels: [32, 32, 128], widths: [], layer_norm: false}

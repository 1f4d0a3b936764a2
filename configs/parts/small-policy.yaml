# Follows a paper's preset, to fit it to a CPU: a sixteenth of ViewX's width, at 16 times the published rate.
learner: {lr: 1.6e-3}
network: {input: auto, channels: [], widths: [64, 64], layer_norm: true, core_size: 64}

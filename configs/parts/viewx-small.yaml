# The published learner and bonus of ViewX, with a network for a CPU: a sixteenth of the width, at 16 times the rate.
base: viewx-paper
learner: {lr: 1.6e-3}
network: {input: auto, channels: [], widths: [64, 64], layer_norm: true, core_size: 64}

# The published learner and bonus of ViewX, with a network for a CPU.
base: [viewx-paper, parts/small-policy]

# The accelerator preset, on the seeds of the other studies.
base: accelerator
seeds: 10-12

# DEIR with its authors' settings on DoorKey-8x8, for twice the 123k frames of their published log.
base: parts/deir-paper
seeds: 10-14
frames: 246k
env: MiniGrid-DoorKey-8x8-v0

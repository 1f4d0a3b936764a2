"""MiniGrid in pure JAX, equal to Farama's `minigrid` at every step."""

# ViewX as published but for a small network, with episodic and with lifelong counts.
base: parts/viewx-small
seeds: 10-12
sweep:
  env: [MiniGrid-KeyCorridorS4R3-v0, MiniGrid-MultiRoom-N12-S10-v0]
variants:
  episodic counts:
  lifelong counts: {bonus: {counts: lifelong, count_slots: 262144}}

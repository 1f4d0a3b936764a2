# Our defaults on five seeds of two tasks in which a bonus could pay an agent to fail.
seeds: 10-14
variants:
  LavaCrossing: {env: MiniGrid-LavaCrossingS9N2-v0}
  CartPole: {env: "gym:CartPole-v1", frames: 300k}

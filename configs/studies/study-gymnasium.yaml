# Our defaults on tasks that are not MiniGrid, with nothing set but the frames.
seeds: 10-12
variants:
  CartPole: {env: "gym:CartPole-v1", frames: 300k}
  Acrobot: {env: "gym:Acrobot-v1", frames: 500k}
  MountainCar: {env: "gym:MountainCar-v0"}
  FrozenLake: {env: "gym:FrozenLake8x8-v1"}

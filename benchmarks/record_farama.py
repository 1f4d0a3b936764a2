"""Record scripted episodes of Farama's `minigrid`, for machines that lack it: python -m benchmarks.record_farama"""

from pathlib import Path

import numpy as np

import jaxplore
from tests.envs.solver import farama, solve

TASKS = "KeyCorridorS6R3-v0", "ObstructedMaze-2Dlhb-v1", "MultiRoom-N6-v0", "DoorKey-16x16-v0", "LavaCrossingS9N2-v0"
EPISODES, STEPS = 8, 250

recording, random = {}, np.random.default_rng(0)
for name in TASKS:
    env, oracle, episodes = jaxplore.make(f"MiniGrid-{name}"), farama(f"MiniGrid-{name}"), []
    for seed in range(EPISODES):
        oracle.reset(seed=seed)
        start, steps, ended = env.from_farama(oracle)[0], [], False
        while len(steps) < STEPS and not ended:
            action = int(random.integers(7)) if random.random() < seed / 20 else solve(oracle, random)
            obs, reward, terminated, truncated, _ = oracle.step(action)
            steps.append((action, obs["image"], np.float32(reward), terminated, truncated))
            ended = terminated or truncated
        columns = map(np.array, zip(*steps, *[steps[-1]] * (STEPS - len(steps)), strict=True))
        played = dict(zip(("action", "obs", "reward", "terminated", "truncated"), columns, strict=True))
        episodes.append({**start._asdict(), **played, "length": len(steps)})
    recording |= {f"{name}/{field}": np.stack([episode[field] for episode in episodes]) for field in episodes[0]}
np.savez_compressed(Path(__file__).with_name("farama_episodes.npz"), **recording)

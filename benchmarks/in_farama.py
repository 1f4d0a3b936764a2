"""A variant's mean return per seed in Farama's own `minigrid`: python benchmarks/in_farama.py RUN [VARIANT]"""

import json
import sys

import gymnasium
import jax
import minigrid  # noqa: F401

import jaxplore

EPISODES = 500

run = jaxplore.load_run(sys.argv[1])
variant = sys.argv[2] if len(sys.argv) > 2 else run.variants[0]
env, returns = gymnasium.make(run.config.variants[variant].env.id), dict.fromkeys(run.seeds, 0.0)
for seed in run.seeds:
    agent = jaxplore.load_agent(run, seed, variant)
    for episode in range(EPISODES):
        obs, memory, key, done = env.reset(seed=episode)[0], agent.initial_memory(), jax.random.key(episode), False
        while not done:
            action, memory = agent.act(obs["image"], memory, jax.random.fold_in(key, env.unwrapped.step_count))
            obs, reward, terminated, truncated, _ = env.step(int(action))
            returns[seed] += reward / EPISODES
            done = terminated or truncated
print(json.dumps(returns))

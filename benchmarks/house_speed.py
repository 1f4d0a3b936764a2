"""Steps a second in a house, at 64 by 64 pixels: taskset -c 0 python benchmarks/house_speed.py [--habitat PYTHON]

PYTHON is an interpreter that has habitat-sim, which is then timed too, in the same house and with the same actions.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import jax
import numpy as np
from timing import seconds_per_call

from jaxplore.envs import env_options
from jaxplore.system.cores import core_count
from jaxplore.system.disk import replace_text

ENVS, UNROLL, UNROLLS = 16, 50, 10
"""Each call plays one whole episode in each environment."""
SENSORS = {"pictures": (), "with the sensors of viewx": ("odometry", "top_down")}


def steps_per_second(env: dict[str, Any], sensors: tuple[str, ...]) -> int:
    """Under random actions. It includes the resets, and on the device the making of new houses."""
    envs = env_options(env).make_vector(ENVS, UNROLL, sensors)
    actions = np.random.default_rng(0).integers(3, size=(UNROLLS, UNROLL, ENVS), dtype=np.int32)

    def unroll(carry: Any, actions: jax.Array) -> Any:
        state, levels = envs.restock(*carry, jax.random.key(1))
        state, steps = jax.lax.scan(lambda state, action: envs.step(state, levels, action), state, actions)
        return (state, levels), steps

    def episode(carry: Any) -> Any:
        for each in actions:
            carry, _ = jax.block_until_ready(play(carry, each))  # As in training, one unroll's pictures are held.
        return carry

    play = jax.jit(unroll)
    with envs.running(1):
        return round(actions.size / seconds_per_call(episode, jax.jit(envs.init)(jax.random.key(0))[:2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--habitat", metavar="PYTHON")
    parser.add_argument("--out", type=Path, help="A JSON file, whose results for other versions of JAX are kept.")
    options = parser.parse_args()
    tasks: list[dict[str, Any]] = [{"id": "house:1"}, {"id": "house:random"}]
    if options.habitat:
        tasks.append({"id": "habitat:house-1", "python": options.habitat, "workers": 1})
    rates = {env["id"]: {name: steps_per_second(env, each) for name, each in SENSORS.items()} for env in tasks}
    results = json.loads(options.out.read_text()) if options.out and options.out.exists() else {}
    results[f"jax {jax.__version__}"] = {"device": jax.devices()[0].device_kind, "cores": core_count(), **rates}
    print(text := json.dumps(results, indent=1))
    if options.out:
        replace_text(options.out, text + "\n")


if __name__ == "__main__":
    main()

"""Whether held-out levels are new. A small task has so few layouts that other numbers give the same ones."""

import jax
import numpy as np

from jaxplore.envs.dictionaries import with_one_array
from jaxplore.envs.fixed_levels import level_key
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import warn
from jaxplore.training.compiling import compile_in_background

_BATCH, _MOST_COMPARED = 128, 10_000


def warn_of_repeated_levels(trained: EnvOptions, numbers: np.ndarray) -> None:
    """`numbers` are of the levels that count as held out. Only a task with the `full_state` sensor can tell."""
    if not trained.levels.size or trained.runs_on_host or "full_state" not in trained.sensors:
        return
    env, numbers = with_one_array(trained.make_env()), numbers[:_MOST_COMPARED]
    both = np.append(numbers, trained.levels.numbers(min(trained.levels.size, _MOST_COMPARED))).astype(np.uint32)
    batches = np.resize(both, (-(-len(both) // _BATCH), _BATCH))
    identify = jax.jit(jax.vmap(lambda number: env.sense("full_state", *env.reset(level_key(number)))))
    program = compile_in_background(identify.trace(batches[0]), runs_once=True).result()
    layouts = [row.tobytes() for batch in batches for row in np.asarray(program(batch))]
    known = set(layouts[len(numbers) : len(both)])
    if repeated := sum(layout in known for layout in layouts[: len(numbers)]):
        at_least = "At least " * (trained.levels.size > _MOST_COMPARED)
        warn(
            f"{at_least}{repeated:,} of {len(numbers):,} held-out levels of "
            f"{trained.id} equal a training level, as the task has few layouts. They do not test generalisation."
        )

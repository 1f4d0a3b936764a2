"""The arrays of a checkpoint from an earlier format, as today's trainer needs them."""

import numpy as np

from jaxplore.networks.standardising import STATISTICS
from jaxplore.training.flat import Flat

_START_EMPTY = "waiting_episodes", "reward_scale.", "actors.supply.seed"


def upgraded(arrays: Flat, shapes: Flat) -> Flat:
    """`arrays` are on the host, each [seeds, ...], and `shapes` are those of one seed."""
    if "waiting_episodes" in arrays:
        return arrays
    arrays, seeds = dict(arrays), len(arrays["updates"])
    for name, shape in shapes.items():
        if name not in arrays and (name.startswith(_START_EMPTY) or STATISTICS in name):
            arrays[name] = np.zeros((seeds, *shape.shape), shape.dtype)
        elif name in arrays and name.endswith(".items") and shape.ndim == 3:  # An episodic memory had no capacity.
            arrays[name] = arrays[name][:, :, : shape.shape[1]]
        elif name.endswith(("coverage.seen_in", "coverage.position")) and name in arrays:  # Storeys shared one map.
            lacking = np.subtract((seeds, *shape.shape), arrays[name].shape).clip(0)
            arrays[name] = np.pad(arrays[name], [(0, count) for count in lacking])
    return arrays

"""The arrays of a checkpoint from an earlier format, as today's trainer needs them."""

from jaxplore.training.flat import Flat


def upgraded(arrays: Flat, shapes: Flat) -> Flat:
    """`arrays` are on the host, each [seeds, ...], and `shapes` are those of one seed."""
    return arrays

"""What a worker needs from a simulator."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np


class Outcome(NamedTuple):
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool = False


class Simulator(ABC):
    """One environment. `options` holds the keys of the config's `env` section, and `name`: the id less its prefix."""

    def __init__(self, options: SimpleNamespace) -> None:
        self.options = options

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The fields of its Spec, but for the observation's shape. It is asked after a reset."""

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def step(self, action: int) -> Outcome: ...

    @abstractmethod
    def sense(self, name: str) -> np.ndarray:
        """`obs`, or the reading of a sensor."""

    def place(self) -> Hashable:
        """Where the agent stands."""
        return None


def odometry(before: Sequence[float], after: Sequence[float]) -> np.ndarray:
    """(forward, rightward, radians clockwise) between two poses (x east, y south, radians clockwise from east)."""
    dx, dy, turn = (new - old for old, new in zip(before, after))
    cos, sin = math.cos(before[2]), math.sin(before[2])
    return np.array([dx * cos + dy * sin, dy * cos - dx * sin, math.remainder(turn, math.tau)], np.float32)

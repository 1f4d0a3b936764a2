"""A stand-in for the little of Magnum that jaxplore calls."""

from collections import namedtuple

import numpy as np

Rad = namedtuple("Rad", "value")


class Vector3(tuple):
    def __new__(cls, *values):
        return super().__new__(cls, map(float, values[0] if len(values) == 1 else values))

    def __add__(self, other):
        return Vector3(np.add(self, other))

    def __mul__(self, factor):
        return Vector3(np.multiply(self, factor))


class Quaternion(namedtuple("Quaternion", "yaw")):
    @classmethod
    def rotation(cls, angle, axis):
        assert axis == (0, 1, 0)
        return cls(angle.value)

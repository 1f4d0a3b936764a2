"""Running means and variances."""

from typing import NamedTuple

import jax.numpy as jnp

from jaxplore.types import Array

_RARE, _FAR = 5, 20
"""Thresholds in standard deviations. Beyond the first a value is rare in its batch, and beyond the second an
outlier."""
_LARGEST = 1e15
"""Its square, summed over a batch, still fits a float32."""
_MEMORY = 0.99
"""Per trial, so that a recent share spans about a hundred trials, or one batch if that has more."""


class Moments(NamedTuple):
    count: Array  # type: ignore[assignment]
    mean: Array
    variance: Array

    @staticmethod
    def start() -> "Moments":
        """Return the initial moments of a scalar: mean 0 and variance 1, so that standardising changes nothing."""
        return Moments(jnp.float32(0), jnp.float32(0), jnp.float32(1))

    def after(self, values: Array) -> "Moments":
        """Return the moments with `values` [..., *mean.shape] added, all with equal weight. Outliers are clipped."""
        values = values.reshape(-1, *self.mean.shape).astype(jnp.float32)
        # Measured from a typical value, a constant has a variance of exactly 0.
        typical = jnp.where(self.count > 0, self.mean, _bounded(jnp.median(values[:3], 0)))
        offsets = _without_outliers(_bounded(values - typical), jnp.where(self.count > 0, jnp.sqrt(self.variance), 0))
        count = self.count + len(values)
        share, shift = len(values) / count, typical - self.mean + offsets.mean(0)
        variance = (1 - share) * (self.variance + share * shift**2) + share * offsets.var(0)
        return Moments(count, self.mean + share * shift, variance)

    @property
    def deviation(self) -> Array:
        """The standard deviation, with a floor so that a constant's rounding errors are not blown up into a signal."""
        return jnp.maximum(jnp.sqrt(self.variance), 1e-5 * jnp.abs(self.mean) + 1e-15)


def recent_share(share: Array, hits: Array, trials: Array) -> Array:
    """Update a moving average, such as a success rate, with a batch of `trials` that had `hits`."""
    latest = hits / jnp.maximum(trials, 1)
    return share + (1 - _MEMORY**trials) * (latest - share)


def _bounded(values: Array) -> Array:
    return jnp.clip(jnp.nan_to_num(values), -_LARGEST, _LARGEST)


def _without_outliers(offsets: Array, known_deviation: Array) -> Array:
    """Clip outliers. One huge value would otherwise dominate the variance, and make all later values look alike."""

    def root_mean_square(values: Array) -> Array:
        return jnp.sqrt(jnp.square(values).mean(0))

    is_common = jnp.abs(offsets) <= _RARE * root_mean_square(offsets)
    limit = _FAR * jnp.maximum(known_deviation, root_mean_square(jnp.where(is_common, offsets, 0)))
    # The first change of a constant is all that is known of its scale.
    return jnp.where(is_common | (limit == 0), offsets, jnp.clip(offsets, -limit, limit))

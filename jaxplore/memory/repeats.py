"""How often each key has come back lately, in a table that never fills up."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp

from jaxplore.types import Array


class RepeatState(NamedTuple):
    latest: Array
    """The first word of the latest key in each slot, uint32 [slots]."""
    repeats: Array
    """How often each slot's latest key came again, with older repeats counting less, [slots]."""


@dataclass(frozen=True)
class Repeats:
    """Approximate counts that ignore keys which come only once, such as those of noise or of real numbers.

    A key that takes over a slot adds nothing to its count, so any number of such keys leaves the counts at 0. Keys that
    do come again and share a slot also share a count.
    """

    slots: int

    def init(self) -> RepeatState:
        return RepeatState(jnp.zeros(self.slots, jnp.uint32), jnp.zeros(self.slots, jnp.float32))

    def update(self, state: RepeatState, keys: Array, where: Array, kept: Array | float) -> tuple[RepeatState, Array]:
        """Count the `keys` [T, B, 2] that `where` marks, and then multiply every count by `kept`.

        Also return each key's count from the earlier calls, [T, B]. Its first call counts as 1, and does not decay.
        """
        words, slots = keys[..., 0], keys[..., 1] % self.slots
        is_known = state.latest[slots] == words
        earlier = state.repeats[slots] + is_known

        repeats = kept * state.repeats.at[slots].add((where & is_known).astype(jnp.float32))
        # If several keys come to one slot, the largest stays, so that every device gives the same result.
        taken = jnp.where(where, slots, self.slots)
        latest = state.latest.at[taken].set(0, mode="drop").at[taken].max(words, mode="drop")
        return RepeatState(latest, repeats), earlier

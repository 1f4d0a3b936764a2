"""A policy in a batch of numbered levels. An episode does not depend on what else is in the batch."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.fixed_levels import LevelSet
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError
from jaxplore.learners.base import Experience
from jaxplore.networks.policy import Policy, mismatch
from jaxplore.runs import machine
from jaxplore.training.rollout import ActorState, Score, place_actors, rollout
from jaxplore.types import Array, PyTree, bytes_of

UNROLL = 50
BATCH_BYTES = 400 * 2**20
"""What the environments of one batch may take, by the estimates here."""
_NOISE_BLOCK = 250
"""Episodes whose noise is drawn together. Changing it, or `UNROLL`, changes every evaluation's dice."""


class _Overridden:
    """An object with some attributes replaced."""

    def __init__(self, original: Any, **replaced: Any) -> None:
        self.__dict__.update(replaced, _original=original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


@functools.partial(jax.jit, static_argnums=0)
def _block_of_noise(policy: Policy, block: Array, unroll: Array) -> Array:
    key = jax.random.split(jax.random.fold_in(jax.random.key(block), unroll))[1]
    return policy.distribution.noise(key, (UNROLL, _NOISE_BLOCK))


class Player:
    """`count` environments and a policy. Level n is the same for every policy, and comes from no training seed."""

    def __init__(self, env: EnvOptions, policy: Policy, count: int, sensors: Sequence[str]) -> None:
        machine.use_compilation_cache()
        env = env.read_as(policy.spec.obs_form).with_levels(LevelSet(0, 0))
        self.envs = env.make_vector(count, 0, tuple(dict.fromkeys(sensors)))
        self.policy = policy
        self.count = count
        if fault := mismatch(policy.spec, self.envs.spec):
            raise UsageError(f"The agent cannot act in {env.id}: {fault}.")

    def start(self, levels: Array) -> ActorState:
        return place_actors(self.policy, *self.envs.start(levels))

    def noises(self, numbers: np.ndarray) -> Iterator[PyTree]:
        """For each unroll, the noise [T, B] from which the episodes of these `episode_numbers` sample their actions."""
        blocks, which = np.unique(numbers // _NOISE_BLOCK, return_inverse=True)
        columns = which * _NOISE_BLOCK + numbers % _NOISE_BLOCK
        for unroll in itertools.count():
            drawn = [_block_of_noise(self.policy, np.int32(block), np.int32(unroll)) for block in blocks]
            yield jax.tree.map(lambda *parts: np.concatenate(parts, 1)[:, columns], *drawn)

    def advance(self, params: PyTree, actors: ActorState, noise: PyTree) -> tuple[ActorState, Experience, Score]:
        # The rollout's own draw would depend on the size of the batch, and on an episode's place in it.
        distribution = _Overridden(self.policy.distribution, noise=lambda key, shape: noise)
        policy: Any = _Overridden(self.policy, distribution=distribution)
        return rollout(self.envs, policy, params, actors, UNROLL, jax.random.key(0))

    def bytes_to_play(self, *, keeps_observations: bool) -> int:
        """An estimate for the whole batch."""
        actors = jax.eval_shape(self.start, jax.ShapeDtypeStruct((self.count,), jnp.uint32))
        obs, sensors = actors.percept
        # A step holds a few copies of the state, and a network's layers are floats, several to each input.
        layers = 32 * obs.size
        kept = 2 * bytes_of(sensors) + 8 * self.count * self.policy.distribution.size
        if keeps_observations:
            kept = 3 * (kept + 2 * bytes_of(obs)) + layers
        return 3 * bytes_of(actors) + layers + UNROLL * kept


def episode_numbers(levels: Sequence[int] | np.ndarray) -> np.ndarray:
    """A level's first episode has the level's number, and each later one a number that no other has."""
    span, played = int(np.ptp(levels)) + 1, Counter[int]()
    numbers = []
    for level in map(int, levels):
        numbers.append(level + played[level] * span)
        played[level] += 1
    return np.array(numbers) % (2**31 * _NOISE_BLOCK)


def even_share(total: int, most: int) -> int:
    """The size of the fewest equal batches, of at most `most` but at least 1, that hold `total`."""
    batches = -(-total // max(1, most))
    return -(-total // batches)


def random_params(params: PyTree) -> PyTree:
    """With no weights, every action is as likely as the next."""
    return jax.tree.map(jnp.zeros_like, params)

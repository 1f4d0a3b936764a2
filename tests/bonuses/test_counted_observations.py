"""Counts of every kind of observation, against a plain dictionary."""

from collections import Counter

import jax
import numpy as np
import pytest

import jaxplore
from jaxplore.memory import simhash
from tests.bonuses.play import KEY, fresh_state, pay

DIM = np.full((8, 8, 3), 10, np.uint8)
SPECK = DIM.copy()
SPECK[3, 3, 0] += 1
KINDS = {
    "one-hot": np.eye(200, dtype=np.float32)[::20],
    "small integers": np.array([[0, 0], [1, 1], [2, 2], [1, 2], [2, 1], [2, 4], [-1, -1]], np.int32),
    "one number": np.arange(6, dtype=np.float32)[:, None],
    "unbounded": np.float32([[1, 1], [5, 5], [1e6, 1e6], [1e6, 1e6 + 1], [1e-6, 1e-6], [0, 0], [-0.0, 0]]),
    "pictures": np.stack([DIM, 2 * DIM, 20 * DIM, SPECK, 0 * DIM]),
}


@pytest.mark.parametrize("counts", ["episodic", "lifelong"])
@pytest.mark.parametrize("kind", KINDS)
def test_counts_tell_apart_what_differs(kind, counts):
    choices, first = KINDS[kind], np.arange(36)[:, None] % 18 == 0
    seen = choices[np.random.default_rng(0).integers(len(choices), size=(37, 1))]
    spec = jaxplore.Spec(
        obs_shape=choices.shape[1:], obs_kind="image" if kind == "pictures" else "vector", num_actions=2, max_steps=18
    )
    zeros = dict.fromkeys(["action", "reward", "terminated", "truncated", "logits"], np.zeros((36, 1), int))
    play = jaxplore.Trajectory(spec=spec, obs=seen[:-1], next_obs=seen[1:], first=first, **zeros)
    visits, expected = Counter(), []
    for t in range(36):
        if first[t] and counts == "episodic":
            visits = Counter([tuple(seen[t].ravel().tolist())])
        visits[key := tuple(seen[t + 1].ravel().tolist())] += 1
        expected.append(visits[key] ** -0.5)
    bonus = jaxplore.make_bonus("count", counts=counts, count_slots=256)
    np.testing.assert_allclose(pay(bonus, fresh_state(bonus, play), play)[:, 0], expected, rtol=1e-6)


def test_simhash_joins_near_vectors_and_sees_their_length():
    one, near, five = jax.device_get(simhash(np.float32([[1, 1], [1, 1.0001], [5, 5]]), KEY, 128, 1)).tolist()
    assert one == near != five

import jax
import numpy as np
import optax
import pytest

from jaxplore.networks.optimiser import OptimiserOptions, clipped, descent
from tests.support import assert_same

MATRICES = {"tall": (50, 16), "wide": (16, 24), "square": (20, 20), "convolution": (3, 3, 4, 32), "frozen": (16, 16)}
THIN = {"bias": (40,), "head": (40, 7), "scalar": ()}


def gradients(seed):
    random = np.random.default_rng(seed)
    return {
        name: np.float32(random.normal(size=shape) * (name != "frozen")) for name, shape in (MATRICES | THIN).items()
    }


def by_singular_values(direction):
    matrix = np.float64(direction).reshape(-1, direction.shape[-1])
    left, values, right = np.linalg.svd(matrix / (np.linalg.norm(matrix) or 1), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return (0.2 * max(matrix.shape) ** 0.5 * (left * values) @ right).reshape(direction.shape)


def test_muon_follows_its_formula_on_matrices_and_adam_on_the_rest():
    muon, adam = descent(OptimiserOptions(optimiser="muon"), 0.1), optax.adam(0.1, eps=1e-5)
    update, state, adam_state = jax.jit(muon.update), muon.init(gradients(0)), adam.init(gradients(0))
    momentum = dict.fromkeys(MATRICES, 0)
    for seed in range(3):
        gradient = gradients(seed)
        (steps, state), (expected, adam_state) = update(gradient, state), jax.jit(adam.update)(gradient, adam_state)
        for name in MATRICES:
            momentum[name] = 0.9 * momentum[name] + gradient[name]
            expected[name] = -0.1 * by_singular_values(0.9 * momentum[name] + gradient[name])
        assert_same(steps, expected, atol=1e-5)


@pytest.mark.usefixtures("either_back_end")
@pytest.mark.parametrize("most", [0.5, 1000])
def test_clipping_equals_optaxs(most):
    gradient = gradients(0)
    expected = optax.clip_by_global_norm(most).update(gradient, ())[0], optax.tree.norm(gradient)
    assert_same(jax.jit(lambda gradient: clipped(gradient, most))(gradient), expected, rtol=1e-5)

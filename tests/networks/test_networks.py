import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxplore.networks.cores import CORES, Core, recur
from jaxplore.networks.encoder import Encoder, EncoderOptions
from jaxplore.networks.highway import HighwayMinGRU
from jaxplore.networks.layers import Convolution, orthogonal
from jaxplore.networks.min_gru import MinGRU
from jaxplore.types import Spec
from tests.support import assert_same

KEY = jax.random.key(0)


@pytest.mark.parametrize(("side", "stride"), [(7, 2), (7, 1), (16, 2), (21, 2)])
def test_the_matrix_convolution_equals_flaxs_and_so_does_its_gradient(side, stride):
    x = np.random.default_rng(0).normal(size=(2, side, side, 3)).astype(np.float32)
    theirs = nn.Conv(4, (3, 3), stride, padding=1)
    params = theirs.init(KEY, x)
    results = [
        jax.jit(jax.value_and_grad(lambda *both, layer=layer: jnp.sin(layer.apply(*both)).sum(), (0, 1)))(params, x)
        for layer in (theirs, Convolution(4, stride, "matmul"))
    ]
    assert_same(*results, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("side", [8, 7])
def test_patches_are_convolutions_as_wide_as_their_stride(side):
    obs = np.random.default_rng(0).integers(256, size=(2, side, side + 4, 3), dtype=np.uint8)
    spec = Spec(obs_shape=obs.shape[1:], obs_kind="image", num_actions=3, max_steps=9)
    encoder = Encoder(EncoderOptions(patches=True, channels=(5, 6), strides=(4, 2), widths=()), spec)
    params, x = encoder.init(KEY, obs), obs / 255
    for layer, stride in zip(params["params"].values(), (4, 2), strict=True):
        kernel = layer["kernel"].reshape(stride, stride, x.shape[-1], -1)
        theirs = nn.Conv(kernel.shape[-1], (stride, stride), stride, [(0, -size % stride) for size in x.shape[1:3]])
        x = nn.elu(theirs.apply({"params": layer | {"kernel": kernel}}, x))
    np.testing.assert_allclose(encoder.apply(params, obs), x.reshape(2, -1), atol=1e-5)


@pytest.mark.parametrize("kind", CORES)
def test_the_written_out_gradient_of_a_core_equals_autodiff(kind):
    (cell, gates, vectors), random = CORES[kind], np.random.default_rng(0)
    arguments = [
        random.normal(size=shape).astype(np.float32) for shape in [(3, 3 * gates), (2, 3 * vectors), (5, 2, 3 * gates)]
    ]
    first = random.random((5, 2)) < 0.3

    def plain(kernel, state, inputs):
        states = []
        for t in range(5):
            state = state * ~first[t, :, None]
            states.append(state := cell(state, inputs[t], state[:, :3] @ kernel))
        return jnp.stack(states)

    results = [
        jax.jit(jax.value_and_grad(lambda *all_, run=run: jnp.sin(run(*all_)).sum(), (0, 1, 2)))(*arguments)
        for run in (plain, lambda *all_: recur(cell, *all_, first))
    ]
    assert_same(*results, rtol=1e-4, atol=1e-5)


def flaxs_cell(kind, params):
    """Flax's own cell, with the weights of ours."""
    gates = {"gru": "rzn", "lstm": "ifgo"}[kind]
    kernels, biases = (np.split(params["Dense_0"][name], len(gates), -1) for name in ("kernel", "bias"))
    theirs = {}
    for gate, kernel, bias, recurrent in zip(
        gates, kernels, biases, np.split(params["recurrent"], len(gates), -1), strict=True
    ):
        theirs[f"i{gate}"], theirs[f"h{gate}"] = {"kernel": kernel}, {"kernel": recurrent}
        theirs[f"{'i' if kind == 'gru' else 'h'}{gate}"]["bias"] = bias
    if kind == "gru":
        theirs["hn"]["bias"] = np.zeros(3)
    return functools.partial({"gru": nn.GRUCell, "lstm": nn.LSTMCell}[kind](3).apply, {"params": theirs})


@pytest.mark.parametrize("kind", CORES)
def test_the_gates_of_a_core_equal_flaxs(kind):
    core, random = Core(kind, 3, "float32"), np.random.default_rng(0)
    x, first = random.normal(size=(6, 2, 4)).astype(np.float32), random.random((6, 2)) < 0.3
    start = random.normal(size=(2, 3 * CORES[kind][2])).astype(np.float32)
    shapes = jax.eval_shape(core.init, KEY, start, x, first)["params"]
    params = jax.tree.map(lambda leaf: random.normal(size=leaf.shape).astype(np.float32), shapes)
    ours, cell = core.apply({"params": params}, start, x, first)[1], flaxs_cell(kind, params)
    carry = start if kind == "gru" else (start[:, 3:], start[:, :3])
    for t in range(6):
        carry, hidden = cell(jax.tree.map(lambda state: state * ~first[t, :, None], carry), x[t])
        np.testing.assert_allclose(ours[t], hidden, atol=1e-5)


def test_seeds_get_flaxs_orthogonal_weights_without_a_batched_factorisation():
    keys, batched = jax.random.split(KEY, 3), jax.jit(jax.vmap(lambda key: orthogonal(2.0)(key, (5, 4))))
    expected = np.stack([nn.initializers.orthogonal(2.0)(key, (5, 4)) for key in keys])
    assert_same(batched(keys), expected, atol=1e-6)
    factorisations = [line for line in batched.lower(keys).as_text().splitlines() if "geqrf" in line]
    assert factorisations and not any("3x5x4" in line for line in factorisations)


@pytest.mark.usefixtures("either_back_end")
def test_the_min_gru_equals_a_plain_loop_and_so_does_its_gradient():
    core, random = MinGRU(3, "float32"), np.random.default_rng(0)
    x, first = random.normal(size=(37, 2, 4)).astype(np.float32), random.random((37, 2)) < 0.1
    start = random.normal(size=(2, 3)).astype(np.float32)
    params = {
        name: {
            "kernel": random.normal(size=(4, 3)).astype(np.float32),
            "bias": random.normal(size=3).astype(np.float32),
        }
        for name in ("gate", "new")
    }

    def plain(params, state):
        def step(state, now):
            gate, new = (now[0] @ params[name]["kernel"] + params[name]["bias"] for name in ("gate", "new"))
            share = 1 / (1 + jnp.exp(np.array([0, 1.5, 3], np.float32) - gate))
            state = (1 - share) * state * ~now[1][:, None] + share * jnp.tanh(new)
            return state, state

        return jax.lax.scan(step, state, (x, first))[1]

    results = [
        jax.jit(jax.value_and_grad(lambda *both, run=run: jnp.sin(run(*both)).sum(), (0, 1)))(params, start)
        for run in (plain, lambda params, state: core.apply({"params": params}, state, x, first)[0])
    ]
    assert first.any() and np.abs(results[0][1][1]).max() > 0
    assert_same(*results, rtol=1e-4, atol=1e-5)


@pytest.mark.usefixtures("either_back_end")
def test_the_highway_min_gru_equals_a_plain_loop_and_so_do_its_gradients():
    core, random = HighwayMinGRU(3, "float32"), np.random.default_rng(0)
    x, first = random.normal(size=(37, 2, 3)).astype(np.float32), random.random((37, 2)) < 0.1
    start, kernel = (random.normal(size=shape).astype(np.float32) for shape in ((2, 3), (3, 9)))

    def plain(kernel, state, x):
        def step(state, now):
            gate, new, highway = jnp.split(now[0] @ kernel, 3, -1)
            share, highway = 1 / (1 + jnp.exp(np.array([0, 1.5, 3], np.float32) - gate)), 1 / (1 + jnp.exp(-highway))
            state = (1 - share) * state * ~now[1][:, None] + share * jnp.tanh(new)
            return state, (state, highway * state + (1 - highway) * now[0])

        return jax.lax.scan(step, state, (x, first))[1]

    def ours(kernel, state, x):
        return core.apply({"params": {"gates": {"kernel": kernel}}}, state, x, first)

    def score(states, outputs):
        return jnp.sin(states).sum() + jnp.cos(outputs).sum()

    results = [
        jax.jit(jax.value_and_grad(lambda *inputs, run=run: score(*run(*inputs)), (0, 1, 2)))(kernel, start, x)
        for run in (plain, ours)
    ]
    assert first.any() and np.abs(results[0][1][1]).max() > 0
    assert_same(*results, rtol=1e-4, atol=1e-5)

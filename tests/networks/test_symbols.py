import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxplore
from jaxplore.envs.minigrid.encoding import Planes
from jaxplore.networks import symbols
from jaxplore.networks.encoder import Encoder
from jaxplore.networks.policy import NetworkOptions
from tests.support import assert_same


def views(count, width, height):
    """Any of Farama's triples, and the agent's own, which its fully observed grid holds."""
    random = np.random.default_rng(0)
    kind, colour, state = (
        random.integers(low, high, (count, width, height)) for low, high in ((0, 11), (0, 6), (0, 4))
    )
    state = np.select([kind == 4, kind == 10], [state % 3, state])
    return np.stack([kind, colour, state], -1).astype(np.uint8)


def one_hot(view, colours):
    def read(kind, colour, state):
        kind = 9 + state if state else kind
        return kind, colour if kind > 3 and kind not in (8, 9) else None

    ahead, carried = (read(*cell)[1] for cell in view[len(view) // 2, -2:].tolist())
    numbers = []
    for kind, colour in (read(*cell) for cell in view.reshape(-1, 3).tolist()):
        numbers += [kind == other for other in range(1, 12)]
        numbers += [colour == other for other in range(6)] * (colours == "all")
        numbers += [colour is not None and colour == carried] * (colours == "match")
    return numbers + [colour == other for colour in (ahead, carried) for other in range(6)] * (colours != "all")


@pytest.mark.usefixtures("either_back_end")
@pytest.mark.parametrize(("colours", "scatters"), [("near", True), ("match", False), ("all", True), ("all", False)])
def test_adding_rows_is_the_product_with_one_hot_planes(colours, scatters, monkeypatch):
    monkeypatch.setattr(symbols, "_SCATTERS_FAST", scatters)
    obs, options = views(9, 5, 4), NetworkOptions(widths=(6,), layer_norm=False, colours=colours)
    encoder = Encoder(options, jaxplore.Spec(obs_shape=(5, 4, 3), obs_kind="grid", num_actions=7, max_steps=9))
    inputs, random = np.array([one_hot(view, colours) for view in obs], np.float32), np.random.default_rng(1)
    params = {"kernel": random.normal(size=(inputs.shape[1], 6)), "bias": random.normal(size=6)}
    results = [
        jax.jit(jax.value_and_grad(lambda params, run=run: jnp.sin(run(params)).sum()))(params)
        for run in (
            lambda params: jax.nn.relu(inputs @ params["kernel"] + params["bias"]),
            lambda params: encoder.apply({"params": {"Dense_0": params}}, obs),
        )
    ]
    assert_same(*results, rtol=1e-4, atol=1e-5)
    planes = jax.tree.leaves(jax.jit(lambda view: Planes().encode(view, options))(obs[0]))
    assert np.concatenate([part.ravel() for part in planes]).tolist() == inputs[0].tolist()

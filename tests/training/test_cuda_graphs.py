import jax
import jax.numpy as jnp
import pytest

import jaxplore
from jaxplore.system.cuda_graphs import branches_in_a_scan, graph_options


def repeated(body):
    return lambda x: jax.lax.fori_loop(0, 3, lambda _, x: body(x), x)


def until_large(body):
    return lambda x: jax.lax.while_loop(lambda x: x < 9, body, x)


def either(x):
    return jax.lax.cond(x > 0, jnp.sin, jnp.cos, x)


def by_platform(x):
    return jax.lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (repeated(until_large(jnp.exp)), True),
        (until_large(repeated(jax.jit(either))), True),
        (repeated(repeated(by_platform)), False),
        (until_large(until_large(repeated(jnp.exp))), False),
    ],
)
def test_a_branch_is_found_at_any_depth_of_a_scan(program, expected):
    assert branches_in_a_scan(jax.make_jaxpr(program)(1.0)) == expected


@pytest.mark.parametrize(
    ("config", "has_graphs"),
    [
        ({"base": "accelerator"}, True),
        ({"base": "parts/house-pixels"}, True),
        pytest.param({"base": "craftax"}, False, marks=pytest.mark.slow),  # With them, it stops on an H100.
    ],
)
def test_loops_become_graphs_only_where_that_is_known_to_work(monkeypatch, config, has_graphs):
    trainer = jaxplore.make_trainer(config)
    update = jax.make_jaxpr(trainer.update)(jax.eval_shape(trainer.init, jax.ShapeDtypeStruct((), "uint32")))
    monkeypatch.setattr(jax, "device_count", lambda: 1)
    monkeypatch.setattr(jax, "__version_info__", (0, 11, 2))
    assert bool(graph_options(update)) == has_graphs
    monkeypatch.setenv("XLA_FLAGS", "--xla_gpu_enable_command_buffer=")
    assert not graph_options(update)

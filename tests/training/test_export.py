"""The whole training step lowers for devices that this machine lacks."""

import re

import jax
import jax.export
import pytest

from tests.support import TINY, build


def lowered(platform, **overrides):
    trainer = build(TINY, **overrides)
    state = jax.eval_shape(trainer.init, jax.ShapeDtypeStruct((), "uint32"))
    leaves, structure = jax.tree.flatten(state)
    update = jax.jit(lambda *leaves: jax.tree.leaves(trainer.update(structure.unflatten(leaves))))
    return jax.export.export(update, platforms=[platform])(*leaves).mlir_module()


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize(
    "overrides",
    [{}, {"env": "MiniGrid-MultiRoom-N12-S10-v0", "bonus": "ec-simclr", "learner": "impala", "network.channels": [8]}],
)
def test_the_step_holds_no_host_callback(platform, overrides):
    # Source locations hold this test's own name.
    module = re.sub(r"^#loc.*", "", lowered(platform, **overrides), flags=re.MULTILINE)
    assert "stablehlo.while" in module and ("stablehlo.convolution" in module) == bool(overrides)
    assert not any(word in module for word in ("callback", "stablehlo.send", "stablehlo.recv", "outfeed", "infeed"))


def test_a_step_with_a_host_callback_could_not_pass_that():
    with pytest.raises(NotImplementedError, match="host_callbacks"):
        lowered("cpu", env="gym:CartPole-v1", bonus="none")


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_an_accelerator_learns_with_the_min_gru_in_no_loop_over_time(platform):
    loops = [lowered(platform, network={"core": core}).count("stablehlo.while") for core in ("gru", "mingru")]
    assert loops[1] <= loops[0] - 2

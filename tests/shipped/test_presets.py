import re

import jax
import numpy as np
import pytest

from jaxplore import make_trainer
from jaxplore.config.files import presets
from jaxplore.experiment.resolving import resolve
from jaxplore.training.trainer import Hyperparameters
from tests.support import needs_opengl


def shrunk(section):
    """Every layer keeps its place, and loses its width."""
    if not isinstance(section, dict):
        return section
    widths = {key: [4] * len(value) for key, value in section.items() if key.endswith(("channels", "widths")) and value}
    sizes = {"core_size": 4, "num_envs": 4, "unroll": 12, "count_slots": 256, "image_size": 16, "workers": 1}
    sizes["minibatches"] = min(4, section.get("minibatches", 4))
    return {key: sizes.get(key, shrunk(value)) for key, value in section.items()} | widths


def cases():
    """CI takes a preset if it is the first with its bonus, or with its learner and network on its kind of task."""
    seen = set()
    for name in presets():
        if name.startswith(("study-", "houses")) or "mario" in name:  # Other tests train what they are made of.
            continue
        variants = resolve(name).variants
        for label in {repr(variant.structure()): label for label, variant in variants.items()}.values():
            variant = variants[label]
            family = re.sub(r"(MiniGrid-|:).*", "", variant.env.id)
            kinds = {variant.bonus.name, (family, variant.learner.name, variant.network, variant.task_agnostic)}
            tier = pytest.mark.exhaustive if kinds <= seen or name.startswith("craftax") else pytest.mark.slow
            seen |= kinds
            yield pytest.param(variant, id=f"{name}-{label}", marks=tier)


@needs_opengl
@pytest.mark.parametrize("variant", list(cases()))
def test_every_preset_takes_a_training_step(variant):
    settings = shrunk(variant.model_dump(mode="json"))
    if variant.env.id.startswith("habitat:"):
        del settings["env"]["scenes"], settings["env"]["gpu"]
        settings["env"]["id"] = "miniworld:MazeS2"
    trainer = make_trainer(settings)

    @jax.jit
    def step(hyperparameters):  # Presets that differ only in these share a compiled program.
        state = trainer.start(hyperparameters, None)
        after, totals = trainer.update_with_totals(state)
        return after.learner.params["logits"]["kernel"] - state.learner.params["logits"]["kernel"], totals

    with trainer.envs.running(1):
        change, totals = jax.device_get(step(Hyperparameters.of(trainer.variant, 0)))
    assert np.abs(change).max() > 0 and np.isfinite(jax.tree.leaves(totals)).all()

import jax
import numpy as np
import pytest
from scipy.special import softmax

from jaxplore.networks.policy import Outputs
from tests.support import assert_same, build


def test_the_barrier_pulls_each_logit_by_its_distance_from_uniform_however_rare_the_action():
    loop, member = build(learner={"entropy": 0, "barrier": 0.5})
    learner, logits, zero = loop.parts(member)[1], np.array([[[0, 1, -40]]], np.float32), np.zeros((1, 1, 1))
    gradient = jax.grad(lambda logits: learner._total_loss(0.0, Outputs(logits, zero, zero), zero)[0])(logits)
    np.testing.assert_allclose(gradient, 0.5 * (softmax(logits) - 1 / 3), atol=1e-6)


@pytest.mark.parametrize("learner", ["ppo", "impala"])
def test_the_barrier_is_gone_once_every_episode_succeeds_unless_the_run_is_task_agnostic(learner):
    def after_one_update(success_rate, task_agnostic):
        settings = {"learner": learner, "task_agnostic": task_agnostic}
        (loop, plain), (_, barred) = (build(**settings, **{"learner.barrier": weight}) for weight in (0, 50))
        state = jax.jit(loop.init)(plain)._replace(success_rate=np.float32(success_rate))
        update = jax.jit(loop.update)
        return [update(state, member)[0].learner.optimiser.mu["logits"]["bias"] for member in (plain, barred)]

    assert_same(*after_one_update(1, False))
    assert not np.array_equal(*after_one_update(1, True))

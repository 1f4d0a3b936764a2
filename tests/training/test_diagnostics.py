import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

import jaxplore
from jaxplore.learners.base import Experience, Schedule
from jaxplore.learners.diagnostics import approximate_kl, explained_variance
from jaxplore.maths.hashing import fingerprint
from jaxplore.memory import distinct
from jaxplore.training.rollout import rollout
from tests.support import GRID, assert_same, build, train

LOGGED = GRID | {"log": {"progress": False}}


@pytest.mark.parametrize("count", [0, 1, 2, 30, 1000, 40_000, 2_000_000])
def test_distinct_keys_are_counted_within_three_standard_errors(count):
    keys = fingerprint(jnp.tile(jnp.arange(count), 2)[:, None], 1) if count else jnp.zeros((0, 2), jnp.uint32)
    found = distinct.distinct_keys(distinct.with_keys(distinct.no_keys(), keys))
    assert found == pytest.approx(count, rel=0.025)


def test_the_estimate_of_kl_meets_the_formula():
    old, new = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.2, 0.6])
    actions = np.repeat([0, 1, 2], [5, 3, 2])
    assert approximate_kl(np.log(new / old)[actions]) == pytest.approx(special.rel_entr(old, new).sum(), rel=1e-5)


def test_explained_variance_meets_the_formula_and_has_no_value_for_constant_targets():
    targets = jnp.array([[0.0], [2.0], [4.0]])
    assert explained_variance(targets / 2 + 7, targets) == pytest.approx((0.75, 1))
    assert explained_variance(targets, targets * 0) == (0, 0)


@pytest.mark.parametrize("learner", [{"name": "ppo", "minibatches": 1, "clip": 0.05}, {"name": "impala"}])
def test_a_learner_reports_how_far_it_is_from_the_policy_that_acted(learner):
    trainer = build(learner=learner)
    state, learner, policy, key = trainer.init(0), trainer.variant.learner, trainer.policy, jax.random.key(0)
    acting = jax.jit(lambda: rollout(trainer.envs, policy, state.learner.params, state.actors, 8, key)[1])
    experience: Experience = acting()
    play, older = experience.trajectory, experience.acting.logits + jax.random.normal(key, (8, 4, 2)) * 0.1
    experience = experience._replace(acting=experience.acting._replace(logits=older))
    update = jax.jit(lambda: learner.update(policy, state.learner, experience, Schedule(0.0), key))
    after, metrics = update()

    chosen = [
        np.take_along_axis(special.softmax(x, -1), np.array(play.action)[..., None], -1) for x in (play.logits, older)
    ]
    ratio = chosen[0] / chosen[1]
    assert metrics["approx_kl"] == pytest.approx((ratio - 1 - np.log(ratio)).mean(), rel=1e-2)
    is_clipped = abs(ratio - 1) > 0.05 if learner.name == "ppo" else ratio > 1
    assert 0 < metrics["clip_fraction"] == is_clipped.mean()
    # After one step Adam's first moment is a tenth of the clipped gradient.
    moment = np.linalg.norm(np.concatenate([x.ravel() for x in jax.tree.leaves(after.optimiser[0].mu)]))
    assert min(metrics["grad_norm"], learner.max_grad_norm) == pytest.approx(10 * moment, rel=1e-3)


def updates(count, **keys):
    trainer = build(LOGGED, **keys)
    return jax.jit(lambda: jax.lax.scan(lambda state, _: trainer.update(state), trainer.init(0), length=count))()


@pytest.mark.slow
def test_a_run_without_a_bonus_logs_the_area_that_viewx_does_and_learns_as_if_it_did_not():
    keys = {"env": {"id": "MiniGrid-Empty-5x5-v0", "max_steps": 8, "view_size": 3}}
    state, plain = updates(60, bonus="none", **keys)
    other, viewx = updates(60, bonus={"name": "viewx", "coef": 0}, log={"exploration": False}, **keys)
    assert_same(state.learner.params, other.learner.params, atol=1e-4)
    areas = [np.nansum(each["area_seen"] * each["scored_episodes"]) for each in (plain, viewx)]
    assert areas[0] == pytest.approx(areas[1], rel=0.01) and areas[0] > 9 * 200
    assert "distinct_states" not in viewx and (np.diff(plain["distinct_states"]) >= 0).all()
    assert 20 < plain["distinct_states"][-1] <= 8 * 4 + 2  # Eight cells faced four ways, and two ways onto the goal.


def test_a_row_holds_the_distinct_count_at_its_frames_and_not_a_mean_over_its_updates():
    each, fewer = (train(LOGGED, out=f"run-{every}", frames=128, log={"every_frames": every}) for every in (32, 64))
    for name in ("distinct_states", "distinct_observations"):
        assert fewer.metrics[name].tolist() == each.metrics[name][1::2].tolist() != each.metrics[name][::2].tolist()


def test_distinct_observations_are_those_of_a_python_set():
    class Keeper(jaxplore.Bonus):
        def init(self, key, spec, num_envs):
            return jnp.zeros((8, num_envs, *spec.obs_shape), jnp.uint8)

        def reward(self, state, trajectory, key):
            assert not trajectory.sensors and not trajectory.next_sensors
            return trajectory.next_obs, trajectory.action.astype(jnp.float32)

        def metrics(self, state):
            return {"kept": jnp.float32(-7)}

    trainer, seen = build(LOGGED, bonus=Keeper()), set()
    state = trainer.init(0)
    for _ in range(4):
        state, metrics = trainer.update(state)
        seen |= {view.tobytes() for view in np.asarray(state.bonus).reshape(32, -1)}
        assert metrics["distinct_observations"] == pytest.approx(len(seen), abs=1)
    assert metrics["kept"] == -7 and 1 < metrics["intrinsic_std"] < 3

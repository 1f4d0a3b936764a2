"""A learner of the user's own, and the check that it gets."""

import jax
import numpy as np
import pytest

import jaxplore
from jaxplore import analysis
from tests.support import rows, train


class Reinforce(jaxplore.Learner):
    fault: str = ""
    sign: float = 1.0
    num_envs: int = 16
    unroll: int = 4

    def init(self, policy, params, obs):
        return super().init(policy, params, obs)._replace(extra={"updates": np.int32(0)})

    def update(self, policy, state, experience, schedule, key):
        play, advantages = experience.trajectory, self.advantages(policy, state.params, experience, 0.9)

        def loss(params):
            outputs = policy.replay(params, experience.memory, play)
            log_chosen = policy.distribution.log_probability(outputs.logits, play.action)
            value_error = outputs.values - experience.acting.values - advantages
            return -self.sign * (log_chosen * advantages[..., 0]).mean() + (value_error**2).mean()

        after, norm = self.descend(state, jax.grad(loss)(state.params), schedule)
        if self.fault == "branches" and self.sign > 0:
            norm += 1
        count = state.extra["updates"] + (0.5 if self.fault == "type" else 1)
        metrics = {"clash": {"alpha": norm}, "numpy": {"luck": norm * np.random.rand()}}.get(self.fault, {})
        return after._replace(extra={"updates": count}), metrics | {"own_updates": count}


@pytest.mark.parametrize(
    "learner", [Reinforce(), *(pytest.param(x, marks=pytest.mark.slow) for x in ("impala", "pqn"))]
)
def test_a_sound_learner_passes_the_check(learner):
    jaxplore.check_learner(learner)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sign": -1}, "sign of the loss"),
        ({"lr": 0}, "state that `descend` gave"),
        ({"fault": "branches"}, "under jit"),
        ({"fault": "type"}, "keep its shapes and types"),
        ({"fault": "clash"}, "cannot call a metric 'alpha'"),
        pytest.param({"fault": "numpy"}, "from call to call", marks=pytest.mark.slow),
    ],
)
def test_the_check_names_each_fault(keys, message):
    with pytest.raises(AssertionError, match=message):
        jaxplore.check_learner(Reinforce(**keys))


@pytest.mark.slow
def test_it_sweeps_beside_ours_resumes_and_is_not_taken_for_diverged():
    variants = {"own": {"learner": f"{__file__}:Reinforce"}, "ours": {"learner": "pqn"}, "ppo": {}}
    keys = {"variants": variants, "learner.decay_frames": 512}
    train(out="whole", frames=512, **keys)
    train(frames=256, **keys)
    run = jaxplore.train(out="run", resume=True, frames=512)
    assert sorted(map(str, rows("run"))) == sorted(map(str, rows("whole")))
    assert run.curve("own_updates", "own")[1][0, -1] == 15.5  # The mean over the last 2 updates.
    assert "diverged" not in analysis.table(run)
    assert [row["actions"] for row in analysis.evaluate(run, episodes=4)] == ["sampled", "greedy", "sampled", "sampled"]


def test_a_class_without_an_update_is_refused():
    with pytest.raises(jaxplore.UsageError, match="must define: update"):
        train(learner="jaxplore.learners.actor_critic:ActorCritic")

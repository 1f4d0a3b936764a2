"""The learner and the `starts` that the docs show whole."""

import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxplore
from jaxplore.starts import FRESH, Played, Start
from tests.support import GRID, ROOT, TINY, Corridor, build, train

pytestmark = pytest.mark.slow
REHEARSE = f"{ROOT}/examples/own_starts.py:Rehearse"


@pytest.mark.parametrize(("page", "example"), [("learners.md", "own_learner.py"), ("starts.md", "own_starts.py")])
def test_a_page_holds_its_example(page, example):
    code = (ROOT / "examples" / example).read_text().split("\n", 2)[2]
    assert f"```python\n{code}```" in (ROOT / "docs" / page).read_text()


def test_the_learner_passes_the_check():
    jaxplore.check_learner(f"{ROOT}/examples/own_learner.py:A2C")


def test_the_starts_offer_the_most_surprising_state_of_each_environment_unless_it_is_a_true_start():
    rule, key = runpy.run_path(str(ROOT / "examples/own_starts.py"))["Rehearse"](share=1.0), jax.random.key(0)
    advantages, places = jnp.array([[0.1, 0.2, 0.9], [-0.5, 0.1, 0.0], [0.3, 0.4, 0.2]]), jnp.arange(9).reshape(3, 3)
    state = rule.update(None, None, Played(None, None, advantages, Start(places, 10 * places, places // 3)), key)
    starts, labels = rule.choose(state, None, key, 3)
    assert [leaf.tolist() for leaf in starts] == [[3, 7, 2], [30, 70, 20], [1, 2, 0]]
    assert labels.tolist() == [0, 0, FRESH]


def test_episodes_begin_from_those_states_and_are_left_out_of_the_metrics():
    starts = {"name": REHEARSE, "share": 1.0}
    trainer = build(TINY, env=Corridor(length=9, limit=6), starts=starts, bonus="none", learner={"unroll": 36})
    state, before = trainer.update(trainer.init(0))
    _, after = trainer.update(state)
    # The prize is out of reach, so every episode from the true start takes 6 steps.
    assert before["episodes"] == 4 * 6 and before["rehearsed_step"] > 0
    assert 0 < after["episodes"] < before["episodes"] and after["episode_length"] == 6


def test_the_starts_train_on_a_grid():
    run = train(GRID, starts=REHEARSE, bonus="none", sweep={"starts.share": [0.0, 1.0]})
    never, always = (run.curve("policy_loss", variant)[1] for variant in run.variants)
    assert np.isfinite([never, always]).all() and (never != always).any()

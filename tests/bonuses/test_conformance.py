import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxplore
from jaxplore.bonuses import BONUSES
from jaxplore.envs.minigrid import cells


@pytest.mark.parametrize("name", BONUSES)
def test_every_built_in_bonus_conforms(name):
    jaxplore.check_bonus(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["viewx", "cbet", "ride", "noveld", "viewx-learned"])
def test_bonuses_take_another_view(name):
    jaxplore.check_bonus(name, jaxplore.make("MiniGrid-FourRooms-v0", view_size=5, see_through_walls=True))


def brightness(obs):
    return obs.sum((2, 3, 4)).astype(float)


class Faulty(jaxplore.Bonus):
    """Pays the episode's brightness so far, with one of the usual mistakes."""

    fault: str
    scale: float = 1.0

    def init(self, key, spec, num_envs):
        return jnp.zeros(num_envs)

    def reward(self, state, trajectory, key):
        def step(total, now):
            clear = {"never clears": False, "clears all": now[0].any()}.get(self.fault, now[0])
            total = jnp.where(clear, 0, total) + now[1]
            return total, total

        seen = jnp.roll(trajectory.obs, -1, 0) if self.fault == "reads the reset" else trajectory.next_obs
        start = 0 * state if self.fault == "forgets" else state
        state, reward = jax.lax.scan(step, start, (trajectory.first, brightness(seen)))
        if self.fault == "branches" and self.scale > 0:
            reward += 1
        changed = {"shape": reward[0], "shares": reward - reward.mean(1, keepdims=True), "nan": reward * jnp.nan}
        return state, changed.get(self.fault, reward)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("never clears", "earlier episode"),
        ("clears all", "reset reaches other"),
        ("reads the reset", "next episode's first"),
        ("forgets", "two halves"),
        ("branches", "under jit"),
        ("shape", r"\[T, B\]"),
        ("shares", "environments"),
        ("nan", "not finite"),
    ],
)
def test_the_check_names_each_fault(fault, message):
    jaxplore.check_bonus(Faulty(fault=""))
    with pytest.raises(AssertionError, match=message):
        jaxplore.check_bonus(Faulty(fault=fault))


def test_a_hidden_cell_reaches_no_sensor_but_the_privileged_one():
    env = jaxplore.make("MiniGrid-DoorKey-8x8-v0")

    @jax.jit
    def readings(hidden):
        state = env.reset(jax.random.key(0))[0]
        state, step = env.step(state._replace(grid=state.grid.at[6, 1].set(hidden)), 0)  # Behind the locked door.
        return {"obs": step.obs} | {name: env.sense(name, state, step.obs) for name in env.sensors}

    plain, changed = readings(np.uint16(cells.EMPTY)), readings(np.uint16(cells.cell(cells.BALL)))
    assert [name for name in plain if (plain[name] != changed[name]).any()] == ["full_state"]
    assert not any("full_state" in jaxplore.make_bonus(name).sensors for name in BONUSES)

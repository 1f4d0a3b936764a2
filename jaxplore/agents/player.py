"""The one loop that plays test episodes, for `jaxplore eval`, for evaluation during training, and for pictures.

When an episode ends, its environment takes its next level. So a batch does not wait for its longest
episode, and an episode does not depend on what else is in the batch.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.fixed_levels import LevelSet
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError
from jaxplore.learners.base import Experience
from jaxplore.metrics.episodes import episode_values
from jaxplore.metrics.exploration import MAP_SENSORS, Exploration
from jaxplore.networks.policy import Policy, mismatch
from jaxplore.system.compiling import compile_in_background, use_compilation_cache
from jaxplore.training.layout import Layout, OverSeeds, to_host
from jaxplore.training.rollout import ActorState, act, place_actors
from jaxplore.types import Array, PyTree, Stats, bytes_of, select

UNROLL = 50
"""The steps between two refills. Changing it changes the random numbers of every test episode."""
BATCH_BYTES = 400 * 2**20
"""The memory that the environments of one CPU device may take, by the estimate here."""
_ACCELERATOR_BATCH_BYTES = 4 * 2**30
_MOST_ON_HOST, _MOST_ON_CPU, _MOST_ON_ACCELERATOR = 32, 64, 1024
_POINTNAV_METRES = 0.2


class _Playing(NamedTuple):
    actors: ActorState
    episode: Array
    """[B]: which episode each environment plays. One that has ended stays until another takes its place."""
    has_ended: Array
    is_broken: Array
    """[B]: whether the policy has given NaN in this episode."""
    reached_goal: Array
    exploration: Any


class Unroll(NamedTuple):
    """`UNROLL` steps in B environments."""

    episode: Any
    """[B]: which episode each environment played."""
    first_step: Any
    """[B]: how many steps that episode had taken before."""
    live: Any
    """[T, B]: the steps that belong to it. What follows the end of an episode means nothing."""
    ended: Any
    """[B]: whether it ended in this unroll."""
    stats: Stats
    """[B] for each column: the value after its last live step. They are NaN if the policy gave NaN."""
    kept: PyTree
    """What the player's `keep` chose."""


class Player:
    """Plays one episode on each of `levels`, with some agents that share a network.

    Args:
        env: The task. Level n is the same for every policy, and comes from no training seed.
        policy: The agents' network.
        levels: The number of each episode's level. A level may come several times.
        layout: How the agents lie on the devices. By default there is one agent.
        sensors: What to sense, for `keep`.
        keep: Picks what the caller wants of each unroll's experience.
        maps_area: Whether to measure `area_seen`, where the task has the sensors.
        bytes_kept: The caller's own memory for each environment, which makes the batch narrower.
    """

    def __init__(
        self,
        env: EnvOptions,
        policy: Policy,
        levels: Sequence[int] | np.ndarray,
        layout: Layout | None = None,
        *,
        sensors: Sequence[str] = (),
        keep: Callable[[Experience], PyTree] = lambda experience: (),
        maps_area: bool = False,
        bytes_kept: Callable[[Any], int] = lambda spec: 0,
    ) -> None:
        use_compilation_cache()
        env = env.read_as(policy.spec.obs_form).with_levels(LevelSet(0, 0))
        self._policy, self._keep, self._layout = policy, keep, layout or side_by_side(1)
        self._levels = np.stack([levels, _earlier_plays(levels)], -1).astype(np.uint32)
        self._exploration = Exploration(maps_area=maps_area and set(MAP_SENSORS) <= set(env.sensors))
        self._sensors = tuple(dict.fromkeys([*sensors, *self._exploration.sensors]))
        self._programs: list[Any] = []

        self.envs = env.make_vector(1, 0, self._sensors)
        if fault := mismatch(policy.spec, self.envs.spec):
            raise UsageError(f"The agent cannot act in {env.id}: {fault}.")
        is_cpu = jax.default_backend() == "cpu"
        memory, on_device = (BATCH_BYTES, _MOST_ON_CPU) if is_cpu else (_ACCELERATOR_BATCH_BYTES, _MOST_ON_ACCELERATOR)
        room = memory // (self._layout.width * (self._bytes_to_play() + bytes_kept(self.envs.spec)))
        self.count = max(1, min(len(levels), room, _MOST_ON_HOST if env.runs_on_host else on_device))
        """How many environments each agent has."""
        self.envs = env.make_vector(self.count, 0, self._sensors)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Keeps up the simulators, if the task has any. `play` works only within it."""
        with self.envs.running(self._layout.count) as self._check:
            yield

    def play(self, params: PyTree) -> Iterator[Unroll]:
        """Each unroll as NumPy arrays, until all episodes have ended. As in `params`, the first axis is agents."""
        start, advance = self._programs or self._compile(params)
        playing, ended = start(params, levels=self._levels), np.zeros(self._layout.count, int)
        while ended.min() < len(self._levels):
            playing, unroll = advance(params, playing, levels=self._levels)
            unroll = to_host(self._layout, unroll)
            self._check()
            ended += unroll.ended.sum(1)
            yield unroll

    def outcomes(self, unrolls: Iterable[Unroll]) -> dict[str, np.ndarray]:
        """From what `play` gives, the value of each column at the end of each episode, [agents, episodes]."""
        found: dict[str, np.ndarray] = {}
        for unroll in unrolls:
            found = found or {name: np.zeros((self._layout.count, len(self._levels))) for name in unroll.stats}
            for name, values in unroll.stats.items():
                found[name][np.nonzero(unroll.ended)[0], unroll.episode[unroll.ended]] = values[unroll.ended]
        return found

    def _compile(self, params: PyTree) -> list[Any]:
        over_agents, sharding = self._layout.over_seeds, self._layout.sharding()
        start = jax.jit(over_agents(self._start), out_shardings=sharding).trace(params, levels=self._levels)
        playing = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), start.out_info)
        advance = jax.jit(over_agents(self._advance), out_shardings=sharding, donate_argnums=1)
        programs = [
            compile_in_background(start, runs_once=True),
            compile_in_background(advance.trace(params, playing, levels=self._levels), runs_once=False),
        ]
        self._programs = [program.result() for program in programs]
        return self._programs

    def _start(self, params: PyTree, *, levels: Array) -> _Playing:
        # Under `vmap`, numbers that are common to all agents would start only one agent's simulators.
        own_zero = 0 * (jax.tree.leaves(params)[0].ravel()[0] > 0).astype(jnp.uint32)
        actors = place_actors(self._policy, *self.envs.start(levels[: self.count, 0] + own_zero))
        no, exploration = jnp.zeros(self.count, bool), self._exploration.init(self.envs.spec, self.count)
        return _Playing(actors, jnp.arange(self.count), no, no, no, exploration)

    def _refill(self, playing: _Playing, levels: Array) -> _Playing:
        """The environments whose episodes have ended take their next ones, while any are left."""
        # Each has a fixed share. A simulator may keep one layout for good, and a quick one must not get more episodes.
        following = playing.episode + self.count
        chosen = playing.has_ended & (following < len(levels))
        episode, actors = jnp.where(chosen, following, playing.episode), playing.actors
        state, percept = self.envs.restart(actors.envs, actors.percept, levels[episode, 0], chosen)
        memory = select(chosen, self._policy.initial_memory(self.count), actors.memory)
        actors = actors._replace(envs=state, percept=percept, first=actors.first | chosen, memory=memory)
        has_ended, is_broken = playing.has_ended & ~chosen, playing.is_broken & ~chosen
        return _Playing(actors, episode, has_ended, is_broken, playing.reached_goal & ~chosen, playing.exploration)

    def _noise(self, level: Array, first_step: Array) -> PyTree:
        """For one unroll of one episode. `level` is its number, and how often that has been played before."""
        key = jax.random.key(0)
        for number in (*level, first_step):
            key = jax.random.fold_in(key, number)
        return self._policy.noise(key, (UNROLL,))

    def _advance(self, params: PyTree, playing: _Playing, *, levels: Array) -> tuple[_Playing, Unroll]:
        if self.count < len(levels):
            playing = self._refill(playing, levels)
        first_step = jnp.where(playing.actors.first, 0, playing.actors.score.steps)
        noise = jax.vmap(self._noise, out_axes=1)(levels[playing.episode], first_step)
        actors, experience, stats = act(self.envs, self._policy, params, playing.actors, noise)
        trajectory = experience.trajectory
        live = ~playing.has_ended & (jnp.cumsum(trajectory.done, 0) == trajectory.done)

        exploration, explored, _ = self._exploration.update(playing.exploration, trajectory)
        last = jnp.maximum(live.sum(0) - 1, 0), jnp.arange(self.count)
        values = {name: each[last] for name, each in (episode_values(trajectory.spec, stats) | explored).items()}
        reached_goal = playing.reached_goal
        if "goal_distance" in self._sensors:
            reached_goal |= (live & (trajectory.next_sensors["goal_distance"] < _POINTNAV_METRES)).any(0)
            values["pointnav_success"] = reached_goal
        # NaN logits always give the first action, which would pass for a policy.
        is_broken = playing.is_broken | (live & jnp.isnan(trajectory.logits).any(-1)).any(0)
        values = {name: jnp.where(is_broken, jnp.nan, each) for name, each in values.items()}

        ended = (live & trajectory.done).any(0)
        after = _Playing(actors, playing.episode, playing.has_ended | ended, is_broken, reached_goal, exploration)
        return after, Unroll(playing.episode, first_step, live, ended, values, self._keep(experience))

    def _bytes_to_play(self) -> int:
        """An estimate of the memory of one environment. `self.envs` must hold just one."""
        state, _, (obs, sensors) = jax.eval_shape(self.envs.start, jax.ShapeDtypeStruct((1,), jnp.uint32))
        coverage = jax.eval_shape(lambda: self._exploration.init(self.envs.spec, 1))
        # A step holds a few copies of the state, and a network's layers are floats, several to each input.
        held = 3 * bytes_of((state, obs, sensors, coverage)) + 32 * obs.size
        return held + UNROLL * (2 * bytes_of(sensors) + 8 * self._policy.distribution.size)


def side_by_side(agents: int) -> Layout:
    """Some agents under one `vmap`, on the default device."""
    return OverSeeds((jax.devices()[0],), agents, agents)


def stacked(all_params: Sequence[PyTree]) -> PyTree:
    """The parameters of some agents, as `Player.play` takes them."""
    return jax.tree.map(lambda *leaves: jax.device_put(np.stack(leaves)), *all_params)


def random_params(params: PyTree) -> PyTree:
    """With no weights, every action is as likely as the next."""
    return jax.tree.map(np.zeros_like, params)


def _earlier_plays(levels: Sequence[int] | np.ndarray) -> list[int]:
    """For each episode, how many before it have the same level."""
    played, counts = Counter[int](), []
    for level in map(int, levels):
        counts.append(played[level])
        played[level] += 1
    return counts

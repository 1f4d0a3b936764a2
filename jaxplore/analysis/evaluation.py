"""Every variant and seed of a run on any tasks, beside a random policy."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore import achievements
from jaxplore.analysis import divergence
from jaxplore.analysis.labels import shown
from jaxplore.analysis.metric_kinds import possible_range, within_limits
from jaxplore.analysis.series import Names, Runs, Seeds, Series, listed, select
from jaxplore.analysis.statistics import Range, interval
from jaxplore.analysis.text_tables import markdown
from jaxplore.config.layers import flatten
from jaxplore.envs.fixed_levels import HELD_OUT
from jaxplore.envs.host.habitat.options import REPLICA_TEST_SCENES, TEST_HOUSES
from jaxplore.envs.ids import short_task, task_ids
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError, unknown, warn
from jaxplore.memory.metric_coverage import coverage_map
from jaxplore.networks.policy import Policy
from jaxplore.runs.player import BATCH_BYTES, Player, episode_numbers, even_share, random_params
from jaxplore.types import Array, PyTree, bytes_of

SUITES = {
    "table5": [
        f"MiniGrid-{name}-v0"
        for name in (
            *("BlockedUnlockPickup", "ObstructedMaze-1Dl", "ObstructedMaze-2Dl"),
            *("DoorKey-6x6", "DoorKey-8x8", "DoorKey-16x16"),
        )
    ],
    "replica": REPLICA_TEST_SCENES,
    "houses": TEST_HOUSES,
}
_TITLES = {
    "return_mean": "Return",
    "success_rate": "Success",
    "episode_length": "Length",
    "cells_visited": "Cells visited",
    "positions_visited": "Positions in all",
    "rooms_visited": "Rooms visited",
    "rooms_found": "Rooms in all",
    "achievements": "Achievements",
    "score": "Score, %",
    "area_seen": "Area seen",
    "pointnav_success": "PointNav",
}
_POINTNAV_METRES = 0.2
_MOST_EPISODES = 1_000_000


class _Evaluator:
    """The mean figures of some agents that share a network, over an episode on each of the `levels`."""

    def __init__(self, env: EnvOptions, policy: Policy, levels: np.ndarray) -> None:
        episodes = len(levels)
        mapped = ["odometry", "top_down"] if {"odometry", "top_down"} <= set(env.sensors) else []
        sensors = [*mapped, *env.evaluation_sensors]
        one = Player(env, policy, 1, sensors)
        self.map = coverage_map(one.envs.spec) if mapped else None
        map_bytes = bytes_of(jax.eval_shape(lambda: self.map and self.map.init(1)))
        room = BATCH_BYTES // (one.bytes_to_play(keeps_observations=False) + 3 * map_bytes)
        self.episodes, self.count = episodes, even_share(episodes, min(room, 25 if env.runs_on_host else 256))
        self.levels, self.numbers = levels, episode_numbers(levels)
        self.agents_at_once = 1 if env.runs_on_host else min(room // self.count, 16)
        self.player = Player(env, policy, self.count, sensors)
        self._start = jax.jit(jax.vmap(self._begin))
        self._advance = jax.jit(jax.vmap(self._go_on, (0, 0, None)), donate_argnums=1)

    def _begin(self, levels: Array) -> PyTree:
        return self.player.start(levels), self.map and self.map.init(self.count)

    def _go_on(self, params: PyTree, state: PyTree, noise: Any) -> tuple[PyTree, Array, dict[str, Array], Any]:
        actors, (trajectory, *_), scores = self.player.advance(params, state[0], noise)
        now, coverage = trajectory.next_sensors, None
        figures = scores.figures(trajectory.spec)
        if not trajectory.spec.num_places:
            del figures["cells_visited"]
        if self.map:
            views = trajectory.sensors["top_down"], now["top_down"]
            coverage, _, cells = self.map.update(state[1], trajectory.first, now["odometry"], *views)
            figures["area_seen"] = cells * self.map.cell_area
        if "goal_distance" in now:
            figures["pointnav_success"] = jnp.cumsum(now["goal_distance"] < _POINTNAV_METRES, 0) > 0
        # NaN logits always give the first action, which would pass for a policy.
        broken = jnp.cumsum(jnp.isnan(trajectory.logits).any(-1), 0) > 0
        figures["return_mean"] = jnp.where(broken, jnp.nan, scores.reward)
        end = jnp.where(trajectory.done.any(0), jnp.argmax(trajectory.done, 0), -1)
        latest = {name: values[end, jnp.arange(self.count)] for name, values in figures.items()}
        places = (trajectory.sensors["place"], now["place"]) if "place" in now else ()
        return (actors, coverage), trajectory.done, latest, places

    def _round(self, params: PyTree, visited: list[set], first: int, check: Any) -> dict[str, np.ndarray]:
        """Each figure at the end of the episodes from the `first` on, [agents, count or fewer].

        The places stood on are added to each agent's `visited`.
        """
        agents, episodes = len(visited), np.arange(first, first + self.count)
        levels, numbers = (each[episodes % self.episodes] for each in (self.levels, self.numbers))
        state = self._start(np.tile(levels.astype(np.uint32), (agents, 1)))
        ended = np.tile(episodes >= self.episodes, (agents, 1))
        final: dict[str, np.ndarray] = {}
        for noise in self.player.noises(numbers):
            state, done, latest, places = self._advance(params, state, noise)
            done = np.asarray(done)
            live = ~ended[:, None] & (np.cumsum(done, 1) == done)
            for each in jax.device_get(places):
                for own, own_places, own_live in zip(visited, each, live, strict=True):
                    own.update(map(tuple, own_places[own_live].tolist()))
            for name, values in jax.device_get(latest).items():
                so_far = final.get(name, np.zeros(ended.shape))
                values = np.maximum(so_far, values) if "pointnav" in name else values
                final[name] = np.where(ended | np.isnan(so_far), so_far, values)
            check()
            if (ended := ended | done.any(1)).all():
                break
        return {name: values[:, : self.episodes - first] for name, values in final.items()}

    def evaluate(self, all_params: Sequence[PyTree]) -> list[dict[str, float]]:
        agents, results = even_share(len(all_params), self.agents_at_once), []
        with self.player.envs.running(agents) as check:
            for first in range(0, len(all_params), agents):
                group = [all_params[min(first + offset, len(all_params) - 1)] for offset in range(agents)]
                params = jax.tree.map(lambda *leaves: jnp.asarray(np.stack(leaves)), *group)
                totals: dict[str, np.ndarray] = {}
                visited: list[set] = [set() for _ in group]
                for level in range(0, self.episodes, self.count):
                    for name, values in self._round(params, visited, level, check).items():
                        totals[name] = totals.get(name, 0) + values.sum(1)
                figures = {name: total / self.episodes for name, total in totals.items()}
                if any(visited):
                    name = "rooms_found" if "rooms_visited" in figures else "positions_visited"
                    figures[name] = np.array([len(own) for own in visited])
                figures |= achievements.score(figures)
                names = [*(name for name in _TITLES if name in figures), *achievements.rates_among(figures)]
                results += [{name: float(figures[name][index]) for name in names} for index in range(agents)]
        return results[: len(all_params)]


def _row(
    name: str,
    policy: str,
    env: EnvOptions,
    episodes: int,
    metrics: Mapping[str, Range | None],
    by_seed: Mapping[Any, Any],
) -> dict[str, Any]:
    """A seed that diverged has no figures, or some that are not finite. In the row they are None.

    `metrics` gives the worst and the best that a seed could score in each.
    """
    sound = {seed: own for seed, own in by_seed.items() if own and np.isfinite(list(own.values())).all()}
    row: dict[str, Any] = {"variant": name, "policy": policy, "env": env.id, "episodes": episodes}
    for metric, possible in metrics.items():
        values = np.array([figures[metric] for figures in sound.values()])
        row[metric] = float(values.mean()) if sound else None
        row[f"{metric}_interval"] = (
            within_limits(metric, interval(values, possible)).tolist() if len(values) > 1 else None
        )
    seeds = [seed for seed in by_seed if seed is not None]
    if lost := [seed for seed in seeds if seed not in sound]:
        warn(f"{name} on {env.id}: {divergence.wording(lost)}. Its figures are of the other seeds.")
    each = [{"seed": seed, **sound.get(seed, dict.fromkeys(metrics)), "diverged": seed in lost} for seed in seeds]
    return row | {"seeds": each, "diverged_seeds": lost}


def _on_levels(series: Series, options: EnvOptions, levels: str) -> EnvOptions:
    if levels == "held-out":
        return options
    if not (trained := series.training_levels(options)).size:
        raise UsageError(
            f"{series.label} had a fresh level in every episode. Only env.num_levels gives training levels."
        )
    return options.with_levels(trained)


def _kind_of_levels(series: Series, options: EnvOptions, numbers: np.ndarray) -> dict[str, str]:
    """For a run that trained on a fixed set of this task's levels, whether these were among them."""
    trained = series.training_levels(options)
    if not trained.size or options.id not in task_ids(series.run._task_to_play(series.variant)):
        return {}
    if (is_known := trained.holds(numbers)).any():
        return {"levels": "training" if is_known.all() else "mixed"}
    return {"levels": "held-out" if options.levels == HELD_OUT else "chosen"}


def _task_title(options: EnvOptions, every: Iterable[EnvOptions]) -> str:
    """With the settings that tell it from the other tasks of its id."""
    own = flatten({"env": options.model_dump(exclude=options.of_the_machine)})
    others = [flatten({"env": other.model_dump()}) for other in every if other.id == options.id]
    keys = [key for key in own if any(key not in other or other[key] != own[key] for other in others)]
    words = [f"{key.removeprefix('env.')}={shown(own[key])}" for key in keys]
    return short_task(options.id) + f" ({', '.join(words)})" * bool(words)


def evaluate(
    runs: Runs,
    *,
    env: Names = None,
    episodes: int | None = None,
    variant: Names = None,
    seed: Seeds = None,
    settings: Mapping[str, Any] | None = None,
    levels: str = "held-out",
    checkpoint: int | None = None,
) -> list[dict[str, Any]]:
    """A row per task and variant, then one for a random policy. Every agent plays the same fresh levels.

    `env` lists ids or suites, by default each variant's own task. `episodes` is per seed: by default 100, 200
    in a 3D scene and 10 in Mario. `settings` changes keys of the env section, as in `{"env.max_steps": 100}`.
    `levels` may be `training`, for a run with `env.num_levels`. `checkpoint` is the frames of an earlier one.
    A seed that diverged is listed in its row's `diverged_seeds`. Its figures are None, and no mean includes it.
    """
    if episodes is not None and not 1 <= episodes <= _MOST_EPISODES:
        raise UsageError(f"The number of episodes must be from 1 to {_MOST_EPISODES:,}, not {episodes:,}.")
    if (levels := levels.casefold()) not in ("held-out", "training"):
        raise unknown("kind of levels", levels, ("held-out", "training"))
    chosen = select(runs, variant, seed)
    tasks = [task for name in listed(env) for task in SUITES.get(name.strip().casefold(), [name])] or [None]
    by_env: dict[EnvOptions, list[Series]] = {}
    for task in dict.fromkeys(tasks):
        for series in chosen:
            for options in series.envs(task, settings):
                by_env.setdefault(_on_levels(series, options, levels), []).append(series)

    one_run = len({series.run.path for series in chosen}) == 1
    rows = []
    for options, evaluated in by_env.items():
        count = episodes or options.usual_episodes
        numbers, title = evaluated[0].test_levels(options, count), {"task": _task_title(options, by_env)}
        by_policy: dict[Policy, dict[Any, PyTree]] = {}
        for index, series in enumerate(evaluated):
            for each in series.seeds:
                agent = series.run.agent(each, series.variant, checkpoint)
                is_sound = each not in series.diverged or (checkpoint and checkpoint < series.diverged[each])
                if is_sound and divergence.is_finite(agent.params):
                    by_policy.setdefault(agent._policy, {})[index, each] = agent.params
        by_policy.setdefault(agent._policy, {})[None] = random_params(agent.params)
        results: dict[Any, dict[str, float]] = {}
        for policy, params in by_policy.items():
            results.update(
                zip(params, _Evaluator(options, policy, numbers).evaluate(list(params.values())), strict=True)
            )
        metrics = {
            name: possible_range(name, np.array([own[name] for own in results.values()])) for name in results[None]
        }
        for index, series in enumerate(evaluated):
            by_seed = {each: results.get((index, each)) for each in series.seeds}
            row = _row(series.variant if one_run else series.label, "trained", options, count, metrics, by_seed)
            frames = checkpoint and series.run._kept_checkpoint(checkpoint, series.seeds[0], series.variant)
            rows.append(
                row | title | _kind_of_levels(series, options, numbers) | ({"checkpoint": frames} if frames else {})
            )
        rows.append(_row("random", "random", options, count, metrics, {None: results[None]}) | title)
    return rows


def evaluation_table(rows: Sequence[Mapping[str, Any]]) -> str:
    def cell(row: Mapping[str, Any], metric: str) -> str:
        if row[metric] is None:
            return "diverged"
        digits = 3 if metric in ("return_mean", "success_rate", "pointnav_success") else 1
        ends = ", ".join(f"{end:.{digits}f}" for end in row[f"{metric}_interval"] or ())
        return f"{row[metric]:.{digits}f}" + (f" [{ends}]" if ends else "")

    def seeds(row: Mapping[str, Any]) -> str:
        lost = len(row.get("diverged_seeds", ()))
        return f"{len(row['seeds']) - lost} (+{lost} diverged)" if lost else str(len(row["seeds"]) or "")

    return markdown(
        [
            {"Task": row["task"], "Variant": row["variant"], "Seeds": seeds(row)}
            | ({"Levels": row.get("levels", "")} if any("levels" in each for each in rows) else {})
            | {title: cell(row, metric) for metric, title in _TITLES.items() if metric in row}
            for row in rows
        ]
    )

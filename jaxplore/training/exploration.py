"""How far an agent explores, measured alike for every bonus. Nothing learns from it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax

from jaxplore.envs.encoding import encoding_of
from jaxplore.hashing import fingerprint
from jaxplore.memory import distinct
from jaxplore.memory.metric_coverage import coverage_map
from jaxplore.training.variant import Variant
from jaxplore.types import Array, Metrics, Spec, Trajectory

SINCE_THE_START = "distinct_states", "distinct_observations"
"""Running counts, which no row or final value may average."""
_MAP_SENSORS = "odometry", "top_down"


class ExplorationState(NamedTuple):
    coverage: Any
    distinct: dict[str, Array]


@dataclass(frozen=True)
class Exploration:
    counts_observations: bool
    counts_states: bool
    maps_area: bool

    @staticmethod
    def of(variant: Variant, wanted: bool | None) -> "Exploration":
        """`wanted` is `log.exploration`. Unless it asks, a simulator on the host is spared the work of sensing."""
        may_sense = not variant.env.runs_on_host if wanted is None else wanted
        sensors = set(variant.env.sensors if may_sense else ())
        has_own_area = "area_seen" in variant.bonus.means_over_episodes
        maps_area = sensors >= set(_MAP_SENSORS) and not has_own_area
        return Exploration(wanted is not False, "full_state" in sensors, maps_area)

    @property
    def sensors(self) -> tuple[str, ...]:
        return ("full_state",) * self.counts_states + _MAP_SENSORS * self.maps_area

    def has_area(self, spec: Spec) -> bool:
        return self.maps_area and spec.extent > 0

    def init(self, spec: Spec, num_envs: int) -> ExplorationState:
        names = ["distinct_observations"] * self.counts_observations + ["distinct_states"] * self.counts_states
        coverage = coverage_map(spec).init(num_envs) if self.has_area(spec) else ()
        return ExplorationState(coverage, {name: distinct.no_keys() for name in names})

    def update(self, state: ExplorationState, play: Trajectory) -> tuple[ExplorationState, dict[str, Array], Metrics]:
        """The next state, figures [T, B] of each episode so far, and the counts since the run began."""
        coverage, figures, keys = state.coverage, {}, {}
        if self.has_area(play.spec):
            area_map, now = coverage_map(play.spec), play.next_sensors
            views = play.sensors["top_down"], now["top_down"]
            coverage, _, cells = area_map.update(coverage, play.first, now["odometry"], *views)
            figures["area_seen"] = cells * area_map.cell_area
        if self.counts_observations:
            identify = jax.vmap(jax.vmap(encoding_of(play.spec).identify))
            keys["distinct_observations"] = fingerprint(identify(play.next_obs), 2)
        if self.counts_states:
            keys["distinct_states"] = fingerprint(play.next_sensors["full_state"], 2)
        registers = {name: distinct.with_keys(state.distinct[name], own) for name, own in keys.items()}
        counts: Metrics = {name: distinct.distinct_keys(own) for name, own in registers.items()}
        return ExplorationState(coverage, registers), figures, counts

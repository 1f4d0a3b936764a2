"""ViewX and its ablations: a reward for bringing new area into view."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp

from jaxplore.bonuses.base import Bonus
from jaxplore.config.options import Weight
from jaxplore.memory.coverage import CoverageMap, CoverageState
from jaxplore.memory.lifelong import table_metrics
from jaxplore.memory.metric_coverage import coverage_map
from jaxplore.parts.visits import CountDiscount, Visits, VisitState
from jaxplore.types import Array, Key, Mean, Metrics, Spec, Trajectory


class ViewXState(NamedTuple):
    coverage: CoverageState
    visits: VisitState
    area_seen: Mean
    """The mean area seen by the episodes that ended in the last unroll."""


class ViewX(Bonus):
    """Newly seen area plus lambda, discounted by counts: (newly seen + lam) / sqrt(N(o'))."""

    lam: Weight = 1.0
    """Lambda, a constant added to the newly seen area, so that a step earns a bonus even when it reveals nothing
    new."""
    visits: Visits = Visits()
    discounted: CountDiscount = CountDiscount()

    sensors: ClassVar[tuple[str, ...]] = "odometry", "top_down"
    means_over_episodes: ClassVar[tuple[str, ...]] = ("area_seen",)
    task_agnostic_defaults: ClassVar[dict[str, Any]] = {"counts": "random"}

    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return self.discounted(newly_seen + self.lam, visits)

    def coverage_map(self, spec: Spec) -> CoverageMap:
        return coverage_map(spec)

    def views(self, trajectory: Trajectory) -> tuple[Array, Array]:
        return trajectory.sensors["top_down"], trajectory.next_sensors["top_down"]

    def init(self, key: Key, spec: Spec, num_envs: int) -> ViewXState:
        coverage = self.coverage_map(spec).init(num_envs)
        return ViewXState(coverage, self.visits.init(key, spec, num_envs), Mean(*jnp.zeros(2, jnp.float32)))

    def reward(self, state: ViewXState, trajectory: Trajectory, key: Key) -> tuple[ViewXState, Array]:
        return self.reward_for(state, trajectory, *self.views(trajectory), key)

    def reward_for(
        self, state: ViewXState, trajectory: Trajectory, view: Array, next_view: Array, key: Key
    ) -> tuple[ViewXState, Array]:
        coverage, newly_seen, area_seen = self.cover(state.coverage, trajectory, view, next_view)
        visit_state, visits = self.visits.update(state.visits, trajectory, key)
        return ViewXState(coverage, visit_state, area_seen), self.formula(newly_seen, visits)

    def cover(
        self, coverage: CoverageState, trajectory: Trajectory, view: Array, next_view: Array
    ) -> tuple[CoverageState, Array, Mean]:
        """Return the map, the cells newly seen [T, B], and finished episodes' mean area in cells or square metres."""
        area_map, odometry = self.coverage_map(trajectory.spec), trajectory.next_sensors["odometry"]
        coverage, newly_seen, cells = area_map.update(coverage, trajectory.first, odometry, view, next_view)
        return coverage, newly_seen.astype(jnp.float32), Mean.over(cells * area_map.cell_area, trajectory.completed)

    def metrics(self, state: ViewXState) -> Metrics:
        return {"area_seen": state.area_seen, **table_metrics(state)}


class R1(ViewX):
    """Newly seen area."""

    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return newly_seen


class R2(ViewX):
    """Newly seen area, discounted by counts."""

    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return self.discounted(newly_seen, visits)


class R3(ViewX):
    """ViewX that rewards whether anything new was seen, rather than how much."""

    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return self.discounted((newly_seen > 0) + self.lam, visits)


class Location(ViewX):
    """ViewX that rewards newly visited cells, rather than newly seen ones."""

    sensors: ClassVar[tuple[str, ...]] = ("odometry",)
    means_over_episodes: ClassVar[tuple[str, ...]] = ()

    def coverage_map(self, spec: Spec) -> CoverageMap:
        return coverage_map(spec, 1)

    def views(self, trajectory: Trajectory) -> tuple[Array, Array]:
        own_cell = jnp.ones((*trajectory.first.shape, 1, 1), bool)
        return own_cell, own_cell

    def metrics(self, state: ViewXState) -> Metrics:
        return table_metrics(state)  # Its area is `cells_visited`, not an area seen.

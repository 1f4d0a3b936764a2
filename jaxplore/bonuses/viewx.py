"""ViewX and its ablations: a reward for bringing new area into view."""

from typing import Any, NamedTuple

import jax.numpy as jnp

from jaxplore.bonuses.base import Bonus
from jaxplore.bonuses.visits import Visits, VisitState, discounted, table_metrics
from jaxplore.config.bonuses import ViewXOptions
from jaxplore.memory import CoverageMap
from jaxplore.types import Array, Key, Mean, Metrics, Spec, Trajectory


class ViewXState(NamedTuple):
    coverage: Any
    visits: VisitState
    area_seen: Mean
    """Over the episodes that ended in the last unroll."""


class ViewX(ViewXOptions, Bonus):
    def formula(self, newly_seen: Array, visits: Array) -> Array:
        """(newly seen area + lam) / sqrt(N(o'))."""
        return discounted(self, newly_seen + self.lam, visits)

    def coverage_map(self, spec: Spec) -> Any:
        return CoverageMap(spec.extent, spec.obs_shape[0])

    def views(self, trajectory: Trajectory) -> tuple[Array, Array]:
        return trajectory.sensors["top_down"], trajectory.next_sensors["top_down"]

    def init(self, key: Key, spec: Spec, num_envs: int) -> ViewXState:
        coverage = self.coverage_map(spec).init(num_envs)
        return ViewXState(coverage, Visits(self).init(key, spec, num_envs), Mean(*jnp.zeros(2)))

    def reward(self, state: ViewXState, trajectory: Trajectory, key: Key) -> tuple[ViewXState, Array]:
        coverage, newly_seen, area = self.coverage_map(trajectory.spec).update(
            state.coverage, trajectory.first, trajectory.next_sensors["odometry"], *self.views(trajectory)
        )
        visit_state, visits = Visits(self).update(state.visits, trajectory, key)
        state = ViewXState(coverage, visit_state, Mean.over(area, trajectory.done))
        return state, self.formula(newly_seen.astype(jnp.float32), visits)

    def metrics(self, state: ViewXState) -> Metrics:
        return {"area_seen": state.area_seen, **table_metrics(state.visits.counts)}


class R1(ViewX):
    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return newly_seen


class R2(ViewX):
    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return discounted(self, newly_seen, visits)


class R3(ViewX):
    def formula(self, newly_seen: Array, visits: Array) -> Array:
        return discounted(self, (newly_seen > 0) + self.lam, visits)


class Location(ViewX):
    """The map holds what was stood on: the view is the agent's own cell."""

    def coverage_map(self, spec: Spec) -> Any:
        return CoverageMap(spec.extent, 1)

    def views(self, trajectory: Trajectory) -> tuple[Array, Array]:
        own_cell = jnp.ones((*trajectory.action.shape, 1, 1), bool)
        return own_cell, own_cell

    def metrics(self, state: ViewXState) -> Metrics:
        return table_metrics(state.visits.counts)  # Its area is `cells_visited`, not an area seen.

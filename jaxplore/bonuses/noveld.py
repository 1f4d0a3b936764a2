"""NovelD (Zhang et al., 2021)."""

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.options import Weight
from jaxplore.parts.distillation import Distillation, DistillationState
from jaxplore.parts.visits import EpisodicVisits
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class NovelD(LearnedBonus):
    """Rise in RND's novelty n, on first visits: max(n(o') - scale * n(o), 0) where N_ep(o') = 1."""

    scale: Weight = 0.5
    """The weight of the previous observation's novelty."""
    distillation: Distillation = Distillation()
    visits: EpisodicVisits = EpisodicVisits()

    def init(self, key: Key, spec: Spec, num_envs: int) -> DistillationState:
        networks_key, visits_key = jax.random.split(key)
        params, target = self.distillation.init(networks_key, spec)
        return DistillationState(params, target, self.visits.init(visits_key, spec, num_envs))

    def reward(self, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[DistillationState, Array]:
        counts, visits = self.visits.update(state.visits, trajectory, key)
        return state._replace(visits=counts), self.rise(state, trajectory) * (visits == 1)

    def rise(self, state: DistillationState, trajectory: Trajectory) -> Array:
        both = jnp.stack([trajectory.obs, trajectory.next_obs])
        before, after = self.distillation.novelty(state.params, state, trajectory.spec, both)
        return jnp.maximum(after - self.scale * before, 0)

    def loss(self, params: PyTree, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        return self.distillation.loss(params, state, trajectory)

"""Novelty as the error in imitating a fixed random network: RND and NovelD."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.bonuses.embedding import norm
from jaxplore.bonuses.visits import Visits
from jaxplore.config.bonuses import DistillationOptions, NovelDOptions
from jaxplore.networks.encoder import Encoder
from jaxplore.networks.layers import MLP
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class DistillationState(NamedTuple):
    params: dict[str, PyTree]
    target: dict[str, PyTree]
    visits: Any = ()


class RND(DistillationOptions, LearnedBonus):
    def _head(self, params: PyTree, widths: tuple[int, ...], features: Array) -> Any:
        return MLP(widths, self.embedding_size).apply(params, features) if self.embedding_size else features

    def _init_network(self, key: Key, spec: Spec, widths: tuple[int, ...]) -> dict[str, PyTree]:
        encoder_key, head_key = jax.random.split(key)
        features, encoder = Encoder(self.network, spec).init_with_output(
            encoder_key, jnp.zeros(spec.obs_shape, jnp.uint8)
        )
        return {
            "encoder": encoder,
            "head": MLP(widths, self.embedding_size).init(head_key, features) if self.embedding_size else {},
        }

    def init(self, key: Key, spec: Spec, num_envs: int) -> DistillationState:
        predictor_key, target_key = jax.random.split(key)
        predictor = self._init_network(predictor_key, spec, self.head_widths)
        if self.frozen_encoder:
            del predictor["encoder"]
        return DistillationState({"predictor": predictor}, self._init_network(target_key, spec, self.target_widths))

    def novelty(self, params: PyTree, state: DistillationState, spec: Spec, obs: Array) -> Array:
        """|predictor(o) - target(o)|."""
        encoder: Any = Encoder(self.network, spec)
        fixed = encoder.apply(state.target["encoder"], obs)
        learned = fixed if self.frozen_encoder else encoder.apply(params["predictor"]["encoder"], obs)
        predicted = self._head(params["predictor"]["head"], self.head_widths, learned)
        return norm(predicted - self._head(state.target["head"], self.target_widths, fixed), self.squared)

    def reward(self, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[DistillationState, Array]:
        """The novelty of o' (Burda et al., 2019)."""
        return state, self.novelty(state.params, state, trajectory.spec, trajectory.next_obs)

    def loss(self, params: PyTree, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        error = self.novelty(params, state, trajectory.spec, trajectory.next_obs).mean()
        return self.loss_coef * error, {"distillation_loss": error}


class NovelD(NovelDOptions, RND):
    def init(self, key: Key, spec: Spec, num_envs: int) -> DistillationState:
        networks_key, visits_key = jax.random.split(key)
        return super().init(networks_key, spec, num_envs)._replace(visits=Visits(self).init(visits_key, spec, num_envs))

    def reward(self, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[DistillationState, Array]:
        """max(n(o') - scale * n(o), 0) on the episode's first visit to o' (Zhang et al., 2021)."""
        both = jnp.stack([trajectory.obs, trajectory.next_obs])
        before, after = self.novelty(state.params, state, trajectory.spec, both)
        visit_state, visits = Visits(self).update(state.visits, trajectory, key)
        return state._replace(visits=visit_state), jnp.maximum(after - self.scale * before, 0) * (visits == 1)

"""ViewX with a top-down view that is predicted from the observation (ViewX's Appendix C)."""

from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.bonuses.viewx import ViewX, ViewXState
from jaxplore.memory.coverage import CoverageState
from jaxplore.networks.encoder import EncoderOptions, blank_observation
from jaxplore.parts.embedding import EmbeddingNetwork
from jaxplore.types import Array, Key, Mean, Metrics, PyTree, Spec, Trajectory


class LearnedViewState(NamedTuple):
    params: dict[str, PyTree]
    viewx: ViewXState
    true_coverage: CoverageState
    """Only the `area_seen` metric reads it."""
    area_seen: Mean


class LearnedViewX(ViewX, LearnedBonus):
    """ViewX with a top-down view predicted from the observation.

    The true view is the predictor's label. It never enters the map that pays the bonus.
    """

    network: EncoderOptions = EncoderOptions(widths=(128,))
    """The encoder of the network that predicts the top-down view."""

    means_over_episodes: ClassVar[tuple[str, ...]] = "area_seen", "area_predicted"

    def _predictor(self, spec: Spec) -> EmbeddingNetwork:
        return EmbeddingNetwork(self.network, spec, self.coverage_map(spec).view_size ** 2)

    def predict(self, params: PyTree, spec: Spec, obs: Array) -> Array:
        """The logits [..., V, V] that each cell is in view."""
        logits = jnp.asarray(self._predictor(spec).apply(params["predictor"], obs))
        return logits.reshape(*logits.shape[:-1], -1, self.coverage_map(spec).view_size)

    def init(self, key: Key, spec: Spec, num_envs: int) -> LearnedViewState:  # type: ignore[override]
        predictor_key, viewx_key = jax.random.split(key)
        predictor = self._predictor(spec).init(predictor_key, blank_observation(spec))
        viewx = super().init(viewx_key, spec, num_envs)
        return LearnedViewState({"predictor": predictor}, viewx, viewx.coverage, viewx.area_seen)

    def reward(  # type: ignore[override]
        self, state: LearnedViewState, trajectory: Trajectory, key: Key
    ) -> tuple[LearnedViewState, Array]:
        view, next_view = self.predict(state.params, trajectory.spec, jnp.stack([trajectory.obs, trajectory.next_obs]))
        viewx, reward = self.reward_for(state.viewx, trajectory, view > 0, next_view > 0, key)
        true_coverage, _, area_seen = self.cover(state.true_coverage, trajectory, *self.views(trajectory))
        return LearnedViewState(state.params, viewx, true_coverage, area_seen), reward

    def metrics(self, state: LearnedViewState) -> Metrics:  # type: ignore[override]
        return {**super().metrics(state.viewx), "area_seen": state.area_seen, "area_predicted": state.viewx.area_seen}

    def loss(self, params: PyTree, state: LearnedViewState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        logits, seen = self.predict(params, trajectory.spec, trajectory.next_obs), trajectory.next_sensors["top_down"]
        logits, seen = logits.ravel(), seen.ravel()
        # Cross-entropy, written out: optax's goes through log1p, which a CPU takes one number at a time.
        loss = (jnp.log(jnp.exp(-jnp.abs(logits)) + 1) + (jnp.abs(logits) + logits) / 2 - logits * seen).mean()
        overlap = ((logits > 0) & seen).sum() / jnp.maximum(((logits > 0) | seen).sum(), 1)
        return loss, {"top_down_loss": loss, "top_down_iou": overlap}

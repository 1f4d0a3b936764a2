"""Novelty as the error in imitating a fixed random network (Burda et al., 2019)."""

from typing import Any, NamedTuple

import jax

from jaxplore.config.options import Weight
from jaxplore.config.parts import Part
from jaxplore.networks.encoder import Encoder, EncoderOptions, blank_observation
from jaxplore.networks.layers import MLP, Width
from jaxplore.parts.embedding import EmbeddingSize, norm
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class DistillationState(NamedTuple):
    params: dict[str, PyTree]
    target: dict[str, PyTree]
    visits: Any = ()


class Distillation(Part):
    """Its methods take any state with a `target`."""

    network: EncoderOptions = EncoderOptions(widths=(64,))
    """The encoders of the predictor and the target."""
    embedding_size: EmbeddingSize = 32
    """The width of their last, linear layers. 0 leaves out all that follows the encoders."""
    head_widths: tuple[Width, ...] = (64,)
    """The hidden layers of the predictor, after its encoder."""
    target_widths: tuple[Width, ...] = ()
    """Those of the fixed target."""
    frozen_encoder: bool = False
    """Predictor and target share one fixed random encoder, as in NovelD's code."""
    loss_coef: Weight = 1.0
    """The weight of the distillation loss."""
    squared: bool = False
    """Squares every norm, as ViewX's appendix prints them. The published code does not."""

    def _head(self, params: PyTree, widths: tuple[int, ...], features: Array) -> Any:
        return MLP(widths, self.embedding_size).apply(params, features) if self.embedding_size else features

    def _init_network(self, key: Key, spec: Spec, widths: tuple[int, ...]) -> dict[str, PyTree]:
        encoder_key, head_key = jax.random.split(key)
        features, encoder = Encoder(self.network, spec).init_with_output(encoder_key, blank_observation(spec))
        head = MLP(widths, self.embedding_size).init(head_key, features) if self.embedding_size else {}
        return {"encoder": encoder, "head": head}

    def init(self, key: Key, spec: Spec) -> tuple[dict[str, PyTree], dict[str, PyTree]]:
        """The parameters to train, and the target's."""
        predictor_key, target_key = jax.random.split(key)
        predictor = self._init_network(predictor_key, spec, self.head_widths)
        if self.frozen_encoder:
            del predictor["encoder"]
        return {"predictor": predictor}, self._init_network(target_key, spec, self.target_widths)

    def novelty(self, params: PyTree, state: Any, spec: Spec, obs: Array) -> Array:
        """|predictor(o) - target(o)|."""
        encoder: Any = Encoder(self.network, spec)
        fixed = encoder.apply(state.target["encoder"], obs)
        learned = fixed if self.frozen_encoder else encoder.apply(params["predictor"]["encoder"], obs)
        predicted = self._head(params["predictor"]["head"], self.head_widths, learned)
        return norm(predicted - self._head(state.target["head"], self.target_widths, fixed), self.squared)

    def loss(self, params: PyTree, state: Any, trajectory: Trajectory) -> tuple[Array, Metrics]:
        error = self.novelty(params, state, trajectory.spec, trajectory.next_obs).mean()
        return self.loss_coef * error, {"distillation_loss": error}

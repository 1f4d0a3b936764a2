"""DIAYN (Eysenbach et al., 2019): skills that a discriminator can tell apart by the states that they reach."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.options import Count
from jaxplore.parts.embedding import Embedding
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class DIAYNState(NamedTuple):
    params: dict[str, PyTree]
    accuracy: Array
    """On the last unroll, before the discriminator learned from it."""


class DIAYN(LearnedBonus):
    """How well the observation gives away the episode's skill z: log q(z | o') - log p(z)."""

    skills: Count = 8
    """The number of skills. Each episode draws one, and the policy sees it one-hot."""
    embedding: Embedding = Embedding()

    def init(self, key: Key, spec: Spec, num_envs: int) -> DIAYNState:
        embedding_key, head_key = jax.random.split(key)
        params, size = self.embedding.init(embedding_key, spec)
        params["discriminator"] = jax.random.normal(head_key, (size, self.skills)) / size**0.5
        return DIAYNState(params, jnp.float32(0))

    def policy_inputs(self, state: DIAYNState, key: Key) -> Array:
        return jnp.eye(self.skills)

    def _log_q(self, params: PyTree, trajectory: Trajectory) -> Array:
        """[T, B, skills]."""
        phi = self.embedding.embed(params, trajectory.spec, trajectory.next_obs)
        return jax.nn.log_softmax(jax.nn.relu(phi) @ params["discriminator"])

    def reward(self, state: DIAYNState, trajectory: Trajectory, key: Key) -> tuple[DIAYNState, Array]:
        log_q, skill = self._log_q(state.params, trajectory), jnp.asarray(trajectory.policy_input)
        accuracy = (log_q.argmax(-1) == skill.argmax(-1)).mean()
        return state._replace(accuracy=accuracy), (log_q * skill).sum(-1) + jnp.log(self.skills)

    def loss(self, params: PyTree, state: DIAYNState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        loss = -(self._log_q(params, trajectory) * jnp.asarray(trajectory.policy_input)).sum(-1).mean()
        return loss, {"discriminator_loss": loss}

    def metrics(self, state: DIAYNState) -> Metrics:
        return {"skill_accuracy": state.accuracy}

"""DEIR (Wan et al., 2023): novelty within the episode, as far as the agent's own actions explain it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.config.options import Count
from jaxplore.memory.episodic import EpisodicMemory, EpisodicState
from jaxplore.memory.replay import ReplayBuffer, ReplayState, blank_to_store, most_to_store
from jaxplore.networks.cores import Core
from jaxplore.networks.layers import MLP, Width
from jaxplore.parts.embedding import Embedding, distances
from jaxplore.parts.visits import FirstVisits
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory, distribution_of


class DEIRState(NamedTuple):
    params: dict[str, PyTree]
    memory: EpisodicState
    """For each observation, its embedding e joined to the history h from just before it."""
    history: Array
    """[B, core_size], at the end of the last unroll."""
    starting_history: Array
    """The history at the start of the last unroll. The loss replays the unroll from it."""
    novel_obs: ReplayState
    visits: Any


class DEIR(LearnedBonus):
    """The least |e_i - e'|^2 / (|h_{i-1} - h| + 1e-6) over this episode, where h is a GRU's state over the e."""

    core_size: Width = 32
    """The width of the GRU that summarises the episode's embeddings."""
    head_widths: tuple[Width, ...] = (64,)
    """The hidden layers of the discriminator, which tells true next observations from false ones."""
    buffer_size: Count = 16384
    """How many recent observations are kept as false examples for the discriminator. Only those whose bonus was above
    their unroll's mean are kept."""
    embedding: Embedding = Embedding()
    first_visits: FirstVisits = FirstVisits.model_validate({"count_key": "noisy_view"})

    def _buffer(self, spec: Spec) -> ReplayBuffer:
        return ReplayBuffer(most_to_store(spec, self.buffer_size))

    def _core(self) -> Core:
        return Core("gru", self.core_size, "float32")

    def init(self, key: Key, spec: Spec, num_envs: int) -> DEIRState:
        embedding_key, core_key, head_key, visits_key = jax.random.split(key, 4)
        params, size = self.embedding.init(embedding_key, spec)
        history, actions = jnp.zeros((num_envs, self.core_size), jnp.float32), distribution_of(spec)
        params["core"] = self._core().init(core_key, history[:1], jnp.zeros((1, 1, size)), jnp.ones((1, 1), bool))
        inputs = jnp.zeros(2 * self.core_size + actions.features(actions.no_action(1)).size)
        params["discriminator"] = MLP(self.head_widths, 1).init(head_key, inputs)
        memory = EpisodicMemory(spec.max_steps, size + self.core_size).init(num_envs)
        novel_obs = self._buffer(spec).init(blank_to_store(spec))
        return DEIRState(
            params, memory, history, history, novel_obs, self.first_visits.init(visits_key, spec, num_envs)
        )

    def histories(self, params: PyTree, start: Array, embeddings: Array, first: Array) -> Array:
        """h after each of `embeddings` [T, B, size]."""
        return self._core().apply(params["core"], start, embeddings, first)[0]

    def reward(self, state: DEIRState, trajectory: Trajectory, key: Key) -> tuple[DEIRState, Array]:
        e, next_e = self.embedding.embed_steps(state.params, trajectory)
        h, size = self.histories(state.params, state.history, e, trajectory.first), e.shape[-1]

        def compare(now: Array, earlier: Array) -> Array:
            novelty = distances(now[:, :size], earlier[:, :size], squared=True)
            return novelty / (distances(now[:, size:], earlier[:, size:]) + 1e-6)

        starts, steps = jnp.concatenate([e, jnp.zeros_like(h)], -1), jnp.concatenate([next_e, h], -1)
        episode = EpisodicMemory(trajectory.spec.max_steps, steps.shape[-1])
        memory, least = episode.update(state.memory, trajectory.first, starts, steps, compare, "min")
        visits, least = self.first_visits.pay(state.visits, trajectory, least, key)
        novel_obs = self._buffer(trajectory.spec).add(state.novel_obs, trajectory.next_obs, where=least >= least.mean())
        return DEIRState(state.params, memory, h[-1], state.history, novel_obs, visits), least

    def loss(self, params: PyTree, state: DEIRState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        """Cross-entropy on each true transition, and on the same with another next observation."""
        spec, next_obs, count = trajectory.spec, trajectory.next_obs, trajectory.first.size
        false_obs = (
            self._buffer(spec).sample(state.novel_obs, key, count).astype(next_obs.dtype).reshape(next_obs.shape)
        )
        embeddings = self.embedding.embed(params, spec, jnp.stack([trajectory.obs, next_obs, false_obs]))
        h = self.histories(params, state.starting_history[trajectory.envs], embeddings[0], trajectory.first)

        # From here on each step comes twice: first with its true next observation, and then with the false one.
        h, action = (
            jnp.tile(x.reshape(count, -1), (2, 1)) for x in (h, distribution_of(spec).features(trajectory.action))
        )
        next_h = self.histories(params, h, embeddings[1:].reshape(1, 2 * count, -1), jnp.zeros((1, 2 * count), bool))[0]
        logits = MLP(self.head_widths, 1).apply(params["discriminator"], jnp.concatenate([h, next_h, action], -1))
        true, false = optax.sigmoid_binary_cross_entropy(
            jnp.asarray(logits).reshape(2, count), jnp.array([[1.0], [0.0]])
        )
        differs = (false_obs != next_obs).reshape(count, -1).any(-1)
        loss = (true.mean() + (false * differs).sum() / jnp.maximum(differs.sum(), 1)) / 2
        return loss, {"discriminator_loss": loss}

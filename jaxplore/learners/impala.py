"""IMPALA (Espeholt et al., 2018): one gradient step per unroll, corrected by V-trace for the actors' lag."""

import jax
import jax.numpy as jnp

from jaxplore.config.learners import ImpalaOptions
from jaxplore.learners.base import Experience, Learner, LearnerState, log_probability
from jaxplore.learners.returns import vtrace
from jaxplore.types import Array, Key, Metrics, PyTree


class Impala(Learner[ImpalaOptions]):
    def init(self, params: PyTree) -> LearnerState:
        return super().init(params)._replace(older_params=(params,) * self.options.lag)

    def update(
        self, state: LearnerState, experience: Experience, rewards: Array, rate: Array, key: Key
    ) -> tuple[LearnerState, Metrics]:
        gradient, metrics = jax.grad(self._loss, has_aux=True)(state.params, experience, rewards)
        older_params = (*state.older_params, state.params)[1:]
        return self._descend(state, gradient, rate)._replace(older_params=older_params), metrics

    def _loss(self, params: PyTree, experience: Experience, rewards: Array) -> tuple[Array, Metrics]:
        options, (trajectory, memory, acting) = self.options, experience
        outputs = self.policy.replay(params, memory, trajectory.obs, trajectory.first, trajectory.action)
        log_chosen = log_probability(outputs.logits, trajectory.action)
        log_ratios = jax.lax.stop_gradient(log_chosen) - log_probability(acting.logits, trajectory.action)
        targets, advantages = vtrace(
            rewards=rewards,
            ratios=jnp.exp(log_ratios)[..., None],
            rho_clip=options.rho_clip,
            trace_clip=options.trace_clip,
            **self.bootstrapping(jax.lax.stop_gradient(params), trajectory, jax.lax.stop_gradient(outputs)),
        )
        policy_loss = -(log_chosen * advantages.sum(-1)).mean()
        loss, metrics = self._total_loss(policy_loss, outputs, targets)
        # As published, the loss is summed over time. The clip and the optimiser's epsilon feel that scale.
        return loss * len(rewards), metrics

"""A learner of your own: jaxplore train --set learner=examples/own_learner.py:A2C --sweep learner.lam=0.8,0.95"""

import jax
import jax.numpy as jnp

import jaxplore
from jaxplore.learners import Experience, LearnerState, Policy, Schedule


class A2C(jaxplore.Learner):
    """Advantage actor-critic, with 1 gradient step on each unroll."""

    lam: float = 0.95  # A setting: --set and --sweep reach it as learner.lam.
    entropy: float = 0.01
    unroll: int = 16  # Another default for a setting that every learner has.

    def update(
        self, policy: Policy, state: LearnerState, experience: Experience, schedule: Schedule, key: jax.Array
    ) -> tuple[LearnerState, dict[str, jax.Array]]:
        advantages = self.advantages(policy, state.params, experience, self.lam)  # [T, B, value heads]
        returns = experience.acting.values + advantages

        def loss(params: dict) -> tuple[jax.Array, dict[str, jax.Array]]:
            outputs = policy.replay(params, experience.memory, experience.trajectory)
            log_chosen = policy.distribution.log_probability(outputs.logits, experience.trajectory.action)
            policy_loss = -(log_chosen * advantages.sum(-1)).mean()
            value_loss = 0.5 * jnp.square(outputs.values - returns).mean()
            entropy, _ = policy.distribution.entropy_and_barrier(outputs.logits)
            metrics = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
            return policy_loss + value_loss - self.entropy * entropy, metrics

        gradient, metrics = jax.grad(loss, has_aux=True)(state.params)
        state, norm = self.descend(state, gradient, schedule)
        return state, metrics | {"grad_norm": norm}

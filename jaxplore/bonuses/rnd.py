"""Random network distillation (Burda et al., 2019)."""

from jaxplore.bonuses.base import LearnedBonus
from jaxplore.parts.distillation import Distillation, DistillationState
from jaxplore.types import Array, Key, Metrics, PyTree, Spec, Trajectory


class RND(LearnedBonus):
    """Error in imitating a random network: |predictor(o') - target(o')|."""

    distillation: Distillation = Distillation()

    def init(self, key: Key, spec: Spec, num_envs: int) -> DistillationState:
        return DistillationState(*self.distillation.init(key, spec))

    def reward(self, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[DistillationState, Array]:
        return state, self.distillation.novelty(state.params, state, trajectory.spec, trajectory.next_obs)

    def loss(self, params: PyTree, state: DistillationState, trajectory: Trajectory, key: Key) -> tuple[Array, Metrics]:
        return self.distillation.loss(params, state, trajectory)

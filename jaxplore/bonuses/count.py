"""Counts of observations (Bellemare et al., 2016), exact or through SimHash (Tang et al., 2017)."""

from jaxplore.bonuses.base import Bonus
from jaxplore.parts.visits import CountDiscount, Visits, VisitState
from jaxplore.types import Array, Key, Spec, Trajectory


class Count(Bonus):
    """Rarity of the next observation: 1 / sqrt(N(o'))."""

    visits: Visits = Visits(counts="lifelong")
    discounted: CountDiscount = CountDiscount()

    def init(self, key: Key, spec: Spec, num_envs: int) -> VisitState:
        return self.visits.init(key, spec, num_envs)

    def reward(self, state: VisitState, trajectory: Trajectory, key: Key) -> tuple[VisitState, Array]:
        state, visits = self.visits.update(state, trajectory, key)
        return state, self.discounted(1.0, visits)

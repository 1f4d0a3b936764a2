"""NoisyTV for Farama's `minigrid`, which lacks it. Only `to_farama` imports this."""

from typing import Any

from minigrid.core.world_object import Ball
from minigrid.envs import MultiRoomEnv


class NoisyTVEnv(MultiRoomEnv):
    def _gen_grid(self, width: int, height: int) -> None:
        super()._gen_grid(width, height)
        self.place_obj(Ball(self._rand_color()), self.rooms[0].top, self.rooms[0].size)

    def step(self, action: Any) -> Any:
        if action == self.actions.drop:
            action = self.actions.done
            for thing in [*self.grid.grid, self.carrying]:
                if isinstance(thing, Ball):
                    thing.color = self._rand_color()
        return super().step(action)

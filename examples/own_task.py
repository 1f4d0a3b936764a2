"""A task of your own: jaxplore train --env examples/own_task.py:Vault --set env.room_size=6"""

import jax

from jaxplore import minigrid as mg


class Vault(mg.Task):
    """The key lies in a box to the west, and the prize behind a locked door to the east."""

    room_size: int = 5

    @property
    def step_limit(self) -> int:
        return 12 * self.room_size**2

    def generate(self, key: jax.Array) -> mg.GridState:
        level = mg.RoomGridBuilder(key, self.room_size, columns=3, rows=1)
        colour = level.colour()
        level.add_door((1, 0), mg.WEST, level.colour())
        level.add_door((1, 0), mg.EAST, colour, locked=True)
        level.add_object((0, 0), mg.cell(mg.BOX, mg.GREY, contents=mg.cell(mg.KEY, colour)))
        level.add_object((2, 0), mg.cell(mg.BALL, mg.BLUE, target=True))
        level.start_in((1, 0))
        return level.build()

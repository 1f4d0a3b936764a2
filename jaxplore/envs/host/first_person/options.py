from typing import Annotated, ClassVar

from pydantic import Field

from jaxplore.envs.host.options import HostOptions
from jaxplore.envs.options import StepLimit


class FirstPersonOptions(HostOptions):
    max_steps: StepLimit = 500
    """The step limit."""
    image_size: Annotated[int, Field(ge=8, le=512)] = 64
    """The side of the camera's picture, in pixels."""
    fixed_start: bool = False
    """Each environment starts all its episodes alike, as in the papers' training. Evaluation turns it off."""
    top_down_size: Annotated[int, Field(ge=3, le=255)] = 33
    """The side of the top-down view, in cells."""
    cell_metres: Annotated[float, Field(ge=0.01, le=10)] = 0.125
    """The side of a cell of that view and of the coverage map."""
    map_metres: Annotated[float, Field(ge=1, le=1000)] = 48.0
    """The side of the coverage map. An episode that outwalks it stops the run."""

    of_the_task: ClassVar[set[str]] = set()
    usual_episodes: ClassVar[int] = 200
    drawn_episodes: ClassVar[int | None] = 10
    evaluation_sensors: ClassVar[tuple[str, ...]] = ("goal_distance",)

    @property
    def sensors(self) -> tuple[str, ...]:
        return "odometry", "top_down", "panorama"

    @property
    def figure_sensors(self) -> tuple[str, ...]:
        return ("pose",)

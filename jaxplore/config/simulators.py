"""The `env` section for ids with a prefix: navix, and the simulators that run on the host."""

import re
from typing import Annotated, ClassVar

from pydantic import Field

from jaxplore.config.env_ids import MINIGRID_SENSORS
from jaxplore.config.env_options import EnvOptions, StepLimit
from jaxplore.config.options import Count, Positive
from jaxplore.errors import UsageError, unknown

MINIWORLD_IDS = tuple(
    f"MiniWorld-{name}-v0"
    for name in (
        *("CollectHealth", "FourRooms", "Hallway", "Maze", "MazeS2", "MazeS3", "OneRoom", "OneRoomS6"),
        *("PickupObjects", "PutNext", "RoomObjects", "Sidewalk", "TMaze", "TMazeLeft", "TMazeRight"),
        *("ThreeRooms", "WallGap", "YMaze", "YMazeLeft", "YMazeRight"),
    )
)
REPLICA_TEST_SCENES = (
    *("apartment_1", "apartment_2", "frl_apartment_0", "hotel_0", "office_3", "room_0", "room_1", "room_2"),
)


class PrefixedOptions(EnvOptions):
    extra: ClassVar[str]
    """The extra that installs it."""

    @property
    def name(self) -> str:
        """The id less its prefix."""
        return self.id.partition(":")[2]

    @staticmethod
    def spelling(name: str) -> str:
        """The usual spelling of a name, as far as that is known without loading the simulator."""
        return name


class NavixOptions(PrefixedOptions):
    extra: ClassVar[str] = "navix"

    max_steps: StepLimit | None = None
    """The step limit. By default navix's for the task."""
    end_on_success: bool = True
    """When false the episode goes on, and only its first success is rewarded. `task_agnostic` turns it off."""

    @property
    def sensors(self) -> tuple[str, ...]:
        return MINIGRID_SENSORS


class HostOptions(PrefixedOptions):
    python: str | None = None
    """The interpreter of the worker processes. By default this one."""
    workers: Count | None = None
    """How many worker processes share the environments. By default one per core."""
    timeout: Positive = 120.0
    """The seconds after which a silent worker counts as hung. Starting may take five times as long."""

    of_the_machine: ClassVar[set[str]] = {"python", "workers", "timeout", "scenes", "gpu"}

    @property
    def backend(self) -> str:
        """`module:Class` under `jaxplore.simulators`."""
        raise NotImplementedError

    @property
    def sensors(self) -> tuple[str, ...]:
        return ()


class GymOptions(HostOptions):
    extra: ClassVar[str] = "gymnasium"

    max_steps: StepLimit | None = None
    """The step limit. By default the environment's own, or 1,000 where it has none."""

    @property
    def _is_grid(self) -> bool:
        return self.name.casefold().startswith(("minigrid-", "babyai-"))

    @property
    def backend(self) -> str:
        return "gym:FaramaGrid" if self._is_grid else "gym:Gym"

    @property
    def sensors(self) -> tuple[str, ...]:
        return MINIGRID_SENSORS if self._is_grid else ()


class MarioOptions(HostOptions):
    extra: ClassVar[str] = "mario"
    usual_episodes: ClassVar[int] = 10

    max_steps: StepLimit = 2000
    """The step limit. The game's own clock runs out sooner."""

    @property
    def backend(self) -> str:
        return "mario:Mario"

    @staticmethod
    def spelling(name: str) -> str:
        if not re.fullmatch("[1-8]-[1-4]", name):
            raise UsageError(f"Unknown Mario level {name!r}. They run from mario:1-1 to mario:8-4.")
        return name


class FirstPersonOptions(HostOptions):
    usual_episodes: ClassVar[int] = 200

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

    @property
    def sensors(self) -> tuple[str, ...]:
        return "odometry", "top_down", "panorama"

    @property
    def figure_sensors(self) -> tuple[str, ...]:
        return ("pose",)


class MiniWorldOptions(FirstPersonOptions):
    extra: ClassVar[str] = "miniworld"

    end_on_success: bool = True
    """When false the episode goes on, and only its first success is rewarded. `task_agnostic` turns it off."""

    @property
    def backend(self) -> str:
        return "miniworld:MiniWorld"

    @staticmethod
    def spelling(name: str) -> str:
        short = name.casefold().removeprefix("miniworld-").removesuffix("-v0")
        for known in MINIWORLD_IDS:
            if known.casefold() == f"miniworld-{short}-v0":
                return known
        stems = [known.split("-")[1] for known in MINIWORLD_IDS]
        raise unknown("MiniWorld task", name, MINIWORLD_IDS if "-" in name else stems)


class HabitatOptions(FirstPersonOptions):
    extra: ClassVar[str] = "habitat"

    scenes: str = "data/replica"
    """The folder that holds Replica's scenes. An id may instead be the path of a scene file."""
    gpu: Annotated[int, Field(ge=-1)] = 0
    """The GPU that renders."""

    @property
    def backend(self) -> str:
        return "habitat:Habitat"


PREFIXES: dict[str, type[PrefixedOptions]] = {
    "navix": NavixOptions,
    "gym": GymOptions,
    "miniworld": MiniWorldOptions,
    "habitat": HabitatOptions,
    "mario": MarioOptions,
}

LISTED_IDS = {
    **{f"miniworld:{name}": "" for name in MINIWORLD_IDS},
    "habitat:apartment_0": "Replica's training scene. Any scene will do",
    **{f"habitat:{name}": "" for name in REPLICA_TEST_SCENES},
    "mario:1-1": "Or any level up to 8-4",
    "gym:CartPole-v1": "Or any Gymnasium id with discrete actions",
    "navix:Navix-DoorKey-8x8-v0": "Or any navix id",
}

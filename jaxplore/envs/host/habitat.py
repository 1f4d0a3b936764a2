import re
from typing import Annotated, ClassVar

from pydantic import Field

from jaxplore.envs.host.first_person import FirstPersonOptions

TEST_HOUSES = [f"habitat:house-{number}" for number in range(1, 6)]
REPLICA_TEST_SCENES = [
    f"habitat:{name}"
    for name in ("apartment_1", "apartment_2", "frl_apartment_0", "hotel_0", "office_3", "room_0", "room_1", "room_2")
]


class HabitatOptions(FirstPersonOptions):
    scenes: str = "data/replica"
    """The folder that holds Replica's scenes. An id may instead be the path of a scene file."""
    gpu: Annotated[int, Field(ge=-1)] | None = None
    """The index of the NVIDIA GPU that renders, or -1 for the CPU. The default is the first GPU, if there is one."""

    simulator: ClassVar[str] = "habitat.simulator:Habitat"
    extra: ClassVar[str] = "habitat"
    listed_ids: ClassVar[dict[str, str]] = {
        "habitat:house-0": "Generated, with two storeys. Any number will do",
        **dict.fromkeys(TEST_HOUSES, ""),
        "habitat:apartment_0": "Replica's training scene. Any scene will do",
        **dict.fromkeys(REPLICA_TEST_SCENES, ""),
    }
    has_goal: ClassVar[bool] = False
    of_the_machine: ClassVar[set[str]] = FirstPersonOptions.of_the_machine | {"scenes", "gpu"}

    @staticmethod
    def usual_spelling(name: str) -> str:
        return name.casefold() if re.fullmatch(r"house-(large-)?\d+", name.casefold()) else name

from typing import Annotated, ClassVar

from pydantic import Field

from jaxplore.envs.host.first_person.options import FirstPersonOptions

REPLICA_TEST_SCENES = [
    f"habitat:{name}"
    for name in ("apartment_1", "apartment_2", "frl_apartment_0", "hotel_0", "office_3", "room_0", "room_1", "room_2")
]


class HabitatOptions(FirstPersonOptions):
    scenes: str = "data/replica"
    """The folder that holds Replica's scenes. An id may instead be the path of a scene file."""
    gpu: Annotated[int, Field(ge=-1)] = 0
    """The GPU that renders."""

    simulator: ClassVar[str] = "habitat.simulator:Habitat"
    extra: ClassVar[str] = "habitat"
    listed_ids: ClassVar[dict[str, str]] = {
        "habitat:apartment_0": "Replica's training scene. Any scene will do",
        **dict.fromkeys(REPLICA_TEST_SCENES, ""),
    }
    has_goal: ClassVar[bool] = False
    of_the_machine: ClassVar[set[str]] = FirstPersonOptions.of_the_machine | {"scenes", "gpu"}

"""`house:N` and `house:random`: the moves, the camera and the sensors of ViewX's experiment in Habitat."""

import math
import re
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxplore.envs.base import Env
from jaxplore.envs.borrowed import made_once
from jaxplore.envs.camera_options import CameraOptions
from jaxplore.envs.fixed_levels import level_key
from jaxplore.envs.house import camera, walking
from jaxplore.envs.house.random_house import random_boxes
from jaxplore.envs.house.scene import Boxes, Scene
from jaxplore.errors import UsageError
from jaxplore.simulators.first_person import PLACE_METRES, STEP_METRES, TURN_DEGREES, view_cells
from jaxplore.simulators.habitat.houses import MOST_TILES, MOST_TILES_IF_LARGE, TILE_METRES, has_two_storeys, house
from jaxplore.types import Array, Key, Spec, Step

_LEFT, _RIGHT, _FORWARD = range(3)
_HEADINGS = 360 // TURN_DEGREES
_NORTH = 3 * _HEADINGS // 4
_PLAN_METRES = 0.1
LARGE_TEST_HOUSES = [f"house:large-{number}" for number in range(1, 6)]


class HouseOptions(CameraOptions):
    listed_ids: ClassVar[dict[str, str]] = {
        "house:1": "The house of habitat:house-1. Any number will do, except multiples of 6",
        "house:large-1": "The house of habitat:house-large-1, too large to see in one episode. Any number will do",
        "house:random": "A new house in each episode",
    }
    has_goal: ClassVar[bool] = False

    @staticmethod
    def usual_spelling(name: str) -> str:
        if name.casefold() == "random":
            return "random"
        if not (match := re.fullmatch(r"(large-)?(\d{1,9})", name.casefold())):
            raise UsageError(
                f"Unknown house {name[:40]!r}. Give a number, as in house:1 or house:large-1, or house:random."
            )
        size, number = match[1] or "", int(match[2])
        if has_two_storeys(number) and not size:
            raise UsageError(
                f"House {number} has 2 storeys, and houses on the device have 1. Use habitat:house-{number}, or a "
                "number that is not a multiple of 6."
            )
        return f"{size}{number}"

    @property
    def most_metres(self) -> np.ndarray:
        """The width and the depth that the house stays within."""
        return np.array(MOST_TILES_IF_LARGE if "large" in self.id else MOST_TILES) * TILE_METRES

    @property
    def evaluation_sensors(self) -> tuple[str, ...]:  # type: ignore[override]
        # The positions of different houses do not add up to anything.
        return ("goal_distance",) if self.id == "house:random" else ("goal_distance", "place")

    def make_env(self) -> "House":
        return House(made_from=self)

    def floor_plans(self, level: int) -> dict[str, Any]:
        env = self.make_env()
        scene = env.scene(jax.jit(env.reset)(level_key(jnp.uint32(level)))[0])
        width, length = np.round(scene.high[:2].max(1) / _PLAN_METRES).astype(int)
        points = (np.stack(np.meshgrid(np.arange(width), np.arange(length)[::-1]), -1) + 0.5) * _PLAN_METRES
        plan = np.asarray(walking.can_stand(scene, jnp.asarray(points)))
        return {"corner": [0, -length * _PLAN_METRES], "cell_metres": _PLAN_METRES, "storeys": [plan]}


class HouseState(NamedTuple):
    scene: Scene | None
    """Only a random house is a part of the state."""
    position: Array
    """Metres east and north."""
    turns: Array
    """The heading, as whole turns clockwise from east."""
    goal: Array
    odometry: Array


@made_once
def _numbered_scene(name: str) -> Scene:
    is_large = name.startswith("large-")
    boxes = house(int(name.removeprefix("large-")), is_large)
    return jax.jit(Scene.of, static_argnums=1)(Boxes.of(boxes), MOST_TILES_IF_LARGE if is_large else MOST_TILES)


def _radians(turns: Array) -> Array:
    return (turns * math.radians(TURN_DEGREES)).astype(jnp.float32)


class House(Env):
    """Actions 0, 1 and 2 turn left, turn right and go forward. There is no reward."""

    sensors: ClassVar[tuple[str, ...]] = "odometry", "top_down", "panorama"

    made_from: HouseOptions

    @property
    def spec(self) -> Spec:
        options = self.made_from
        return Spec(
            obs_shape=(options.image_size, options.image_size, 3),
            obs_kind="image",
            num_actions=3,
            max_steps=options.max_steps,
            min_steps=options.max_steps,
            truncates_early=False,
            # The map wraps round, and every episode starts facing north, so it need only be as wide as a house.
            extent=math.ceil(options.most_metres.max() / options.cell_metres / 2) + 2,
            num_places=int(self._places.prod()),
            top_down_size=options.top_down_size,
            cell_metres=options.cell_metres,
        )

    @property
    def _places(self) -> np.ndarray:
        return np.round(self.made_from.most_metres / PLACE_METRES).astype(int)

    def scene(self, state: HouseState) -> Scene:
        return state.scene or _numbered_scene(self.made_from.id.partition(":")[2])

    def _look(self, state: HouseState, turns: Array) -> tuple[Array, Array]:
        return camera.look(self.scene(state), state.position, _radians(turns), self.made_from.image_size)

    def reset(self, key: Key) -> tuple[HouseState, Array]:
        house_key, start_key = jax.random.split(key)
        scene = Scene.of(random_boxes(house_key)) if self.made_from.id == "house:random" else None
        state = HouseState(scene, jnp.zeros(2), jnp.int32(_NORTH), jnp.zeros(2), jnp.zeros(3, jnp.float32))
        position, goal = walking.start_and_goal(self.scene(state), start_key)
        state = state._replace(position=position, goal=goal)
        return state, self._look(state, state.turns)[0]

    def step(self, state: HouseState, action: Array) -> tuple[HouseState, Step]:
        cos, sin = jnp.cos(_radians(state.turns)), jnp.sin(_radians(state.turns))
        ahead, right = jnp.stack([cos, -sin]), jnp.stack([-sin, -cos])
        walked = walking.walk(self.scene(state), state.position, state.position + STEP_METRES * ahead)
        position = jnp.where(action == _FORWARD, walked, state.position)
        turn, moved = jnp.int32(action == _RIGHT) - jnp.int32(action == _LEFT), position - state.position
        odometry = jnp.stack([(moved * ahead).sum(), (moved * right).sum(), _radians(turn)])
        state = state._replace(position=position, turns=(state.turns + turn) % _HEADINGS, odometry=odometry)
        no = jnp.bool_(False)
        return state, Step(self._look(state, state.turns)[0], jnp.float32(0), no, no, no)

    def sense(self, name: str, state: HouseState, obs: Array) -> Array:
        match name:
            case "odometry":
                return state.odometry
            case "top_down":
                columns, distance = view_cells(self.made_from)
                depth = camera.level_depth(self.scene(state), state.position, _radians(state.turns), len(obs))
                return jnp.minimum(depth[columns[0]], depth[columns[1]]) >= distance
            case "panorama":
                return jax.vmap(lambda turns: self._look(state, turns)[0])(jnp.arange(0, _HEADINGS, _HEADINGS // 4))
            case "depth":
                return self._look(state, state.turns)[1]
            case "goal_distance":
                return jnp.linalg.norm(state.position - state.goal)
            case "place":
                return self.place(state)[None]
            case "pose":  # East and south, as in the other 3D scenes.
                return jnp.stack([state.position[0], -state.position[1], _radians(state.turns)])
            case "storey":
                return jnp.int32(0)
        raise KeyError(name)

    def place(self, state: HouseState) -> Array:
        x, y = jnp.round(state.position / PLACE_METRES).astype(jnp.int32)
        return x * int(self._places[1]) + y

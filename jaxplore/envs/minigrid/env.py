"""The MiniGrid environment: a task, seen through a view, under a step limit."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from pydantic import Field, field_validator

from jaxplore.envs.base import ALL_SENSORS, Env
from jaxplore.envs.minigrid import cells, exchange, view
from jaxplore.envs.minigrid.ids import LISTED_IDS, parse_task_id
from jaxplore.envs.minigrid.state import NUM_ACTIONS, GridState
from jaxplore.envs.minigrid.task import Task
from jaxplore.envs.options import EnvOptions, StepLimit, own_object
from jaxplore.envs.vector import DeviceVector, VectorEnv
from jaxplore.errors import warn
from jaxplore.hashing import fingerprint
from jaxplore.types import Array, Key, Spec, Step


class MiniGridOptions(EnvOptions):
    view_size: Annotated[int, Field(ge=3, le=31)] = 7
    """The side of the agent's view. It is odd."""
    max_steps: StepLimit | None = None
    """The step limit, which also scales the reward. By default Farama's for the task."""
    see_through_walls: bool | None = None
    """Turns occlusion off. By default only the Empty tasks do."""
    end_on_success: bool = True
    """When false the episode goes on, and only its first success is rewarded. `task_agnostic` turns it off."""

    listed_ids: ClassVar[dict[str, str]] = dict.fromkeys(LISTED_IDS, "")

    @field_validator("view_size")
    @classmethod
    def _is_odd(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError(f"it must be odd, not {size}.")
        return size

    @staticmethod
    def usual_spelling(name: str) -> str:
        return parse_task_id(name)[0]

    @property
    def sensors(self) -> tuple[str, ...]:
        return ALL_SENSORS

    def make_env(self) -> "MiniGrid":
        task = own_object(self) if ":" in self.id else parse_task_id(self.id)[1]
        return MiniGrid(
            made_from=self,
            task=task,
            view_size=self.view_size,
            max_steps=self.max_steps or task.step_limit,
            see_through_walls=task.transparent if self.see_through_walls is None else self.see_through_walls,
            end_on_success=self.end_on_success,
        )

    def make_vector(self, num_envs: int, unroll: int, sensors: Sequence[str] = ()) -> VectorEnv:
        env = self.make_env()
        if ":" in self.id and unroll and (fault := env.fault_in_levels()):
            warn(f"{self.id} makes faulty levels: {fault}. What finds no free cell lands in the outer wall.")
        return DeviceVector(env, num_envs, unroll, tuple(sensors))  # The largest grid is small enough to queue.


@functools.cache
def _grid_shape(task: Task) -> tuple[int, int]:
    return jax.eval_shape(lambda: task.generate(jax.random.key(0))).grid.shape


class MiniGrid(Env):
    sensors: ClassVar[tuple[str, ...]] = ALL_SENSORS

    made_from: MiniGridOptions
    task: Task
    view_size: int
    max_steps: int
    see_through_walls: bool
    end_on_success: bool

    @property
    def grid_shape(self) -> tuple[int, int]:
        return _grid_shape(self.task)

    @property
    def spec(self) -> Spec:
        width, height = self.grid_shape
        return Spec(
            obs_shape=(self.view_size, self.view_size, 3),
            obs_kind="grid",
            num_actions=NUM_ACTIONS,
            max_steps=self.max_steps,
            truncates_early=False,
            reports_success=True,
            top_down_size=self.view_size,
            min_steps=min(self.task.fewest_steps, self.max_steps),
            extent=max(width, height) - 3,
            num_places=width * height,
        )

    def observe(self, state: GridState) -> Array:
        return view.observe(state, self.view_size, self.see_through_walls)

    def reset(self, key: Key) -> tuple[GridState, Array]:
        state = self.task.generate(key)
        return state, self.observe(state)

    def reset_many(self, key: Key, count: int) -> tuple[GridState, Array, Array]:
        states, succeeded = self.task.generate_many(key, count)
        return states, jax.vmap(self.observe)(states), succeeded

    def step(self, state: GridState, action: Array) -> tuple[GridState, Step]:
        action = jnp.asarray(action)
        state, entered = self.task.act(state, action)
        success = self.task.wins(state, action, entered)
        terminated = cells.is_kind(entered, cells.LAVA)
        if self.end_on_success:
            terminated |= success
        else:
            success &= ~state.won
        state = state._replace(won=state.won | success)
        reward = jnp.where(success, 1 - 0.9 * (state.steps / self.max_steps), 0.0)
        return state, Step(self.observe(state), reward, terminated, state.steps >= self.max_steps, success)

    def sense(self, name: str, state: GridState, obs: Array) -> Array:
        match name:
            case "odometry":
                return jnp.stack([state.motion[0], 0, state.motion[1] * (np.pi / 2)]).astype(jnp.float32)
            case "top_down":
                return obs[..., 0] != cells.UNSEEN
            case "panorama":
                return jax.vmap(lambda facing: self.observe(state._replace(direction=facing)))(jnp.arange(4))
            case "full_state":
                pose = jnp.append(state.position, state.direction)
                return fingerprint(jnp.concatenate([state.grid.ravel(), pose]))
            case "pose":  # This and the next are for figures. No bonus can ask for them.
                return jnp.append(state.position, state.direction)
            case "world":
                return cells.encode(state.grid)
        raise KeyError(name)

    def place(self, state: GridState) -> Array:
        return state.position[0] * state.grid.shape[1] + state.position[1]

    def fault_in_levels(self) -> str | None:
        """What is wrong with any of a few hundred levels."""
        from scipy import ndimage  # It takes a while to import, and few runs need it.

        generate = jax.jit(lambda: self.task.generate_many(jax.random.key(0), 256)).lower().compile()
        states, succeeded = jax.device_get(generate())  # Compiled by hand, so that it runs under a caller's jit too.
        kinds, (x, y) = cells.kind_of(states.grid[succeeded]), states.position[succeeded].T
        # Past an edge is that edge's wall.
        start = np.arange(len(x)), x.clip(0, kinds.shape[1] - 1), y.clip(0, kinds.shape[2] - 1)
        # Rooms may lie in empty space, as MultiRoom's do, so a gap counts only where the agent can get to it.
        areas = np.stack([ndimage.label(level != cells.WALL)[0] for level in kinds])
        is_open = (kinds != cells.WALL) & ((kinds != cells.EMPTY) | (areas == areas[start][:, None, None]))
        if is_open[:, [0, -1]].any() or is_open[:, :, [0, -1]].any():
            return "the outer wall has a gap, or holds an object"
        if not np.isin(kinds[start], (cells.EMPTY, cells.FLOOR, cells.OPEN_DOOR, cells.GOAL)).all():
            return "the agent starts on a wall or an object"
        return None

    def from_farama(self, farama_env: Any) -> tuple[GridState, Array]:
        """Take over the live level of a Farama environment, wrapped or not."""
        state = exchange.read_level(farama_env.unwrapped, self.grid_shape)
        return state, jax.jit(view.observe, static_argnums=(1, 2))(state, self.view_size, self.see_through_walls)

    def to_farama(self, state: GridState) -> Any:
        """An unwrapped Farama environment that stands where `state` does."""
        farama_env = exchange.build(self.task, self.view_size, self.max_steps)
        farama_env.see_through_walls = self.see_through_walls
        exchange.write_level(farama_env, jax.device_get(state))
        return farama_env

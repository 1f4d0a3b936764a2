"""What a run's past, and the runs that it builds on, settle for it beyond its config."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxplore.agents.held_out import TrainedOn, held_out_levels, sets_behind, sets_of, trained_numbers
from jaxplore.envs.fixed_levels import HELD_OUT
from jaxplore.envs.options import EnvOptions
from jaxplore.errors import UsageError
from jaxplore.experiment.resolving import Config
from jaxplore.loading.saved_agents import inherited_obs_form
from jaxplore.storage.folder import RunFolder
from jaxplore.storage.migrations import tests_skip_trained_levels


class History(NamedTuple):
    saved_agents: set[tuple[str, int]]
    """Those that have a checkpoint, and so need no `init`."""
    obs_forms: dict[str, str | None]
    """By variant: how its weights read the task's observation, if they come from a checkpoint."""
    trained_on: set[TrainedOn]
    skips_trained_levels: bool = True

    def test_levels(self, task: EnvOptions, episodes: int) -> np.ndarray:
        """Those of evaluation during training."""
        if not self.skips_trained_levels:
            return (HELD_OUT if task.levels.size else task.levels).numbers(episodes)
        return held_out_levels(task, self.trained_on, episodes)


def history_of(folder: RunFolder, config: Config) -> History:
    saved_agents, before = folder.saved_agents(), sets_behind(folder)
    skips = tests_skip_trained_levels(folder.first_format())
    obs_forms, trained_on = {}, set(before)
    for name, variant in config.variants.items():
        has_begun = any(name == agent[0] for agent in saved_agents)
        if variant.env.runs_on_host:
            obs_forms[name] = folder.saved_spec(name).get("obs_form") if has_begun else inherited_obs_form(variant)
        trained_on |= sets_of(variant.env.model_dump(mode="json"))
        for parent in () if has_begun else filter(None, (variant.init, variant.explorer)):
            trained_on |= sets_behind(RunFolder(Path(parent).expanduser()))
    if saved_agents and config.eval.every_frames and trained_on != before and skips:
        _require_same_test(config, {name for name, _ in saved_agents}, before, trained_on)
    return History(saved_agents, obs_forms, trained_on, skips)


def _require_same_test(config: Config, begun: set[str], before: set[TrainedOn], after: set[TrainedOn]) -> None:
    for task in {task for name in begun for task in config.variants[name].env.each_task()}:
        if not np.array_equal(trained_numbers(task, before), trained_numbers(task, after)):
            raise UsageError(
                f"Cannot resume: a new variant trains on other fixed levels of {task.id}, which would change the test "
                "behind the run's eval columns. Train it into another folder, and give both to `jaxplore eval`."
            )

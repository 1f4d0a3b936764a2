"""The columns that each task of a mixture has, named like `return_mean/DoorKey-5x5`."""

from collections.abc import Mapping

from jaxplore.types import Array, Mean, Spec

_MEANS, SHARE = ("return_mean", "success_rate", "episode_length"), "episode_share"


def is_of_one_task(column: str) -> bool:
    return "/" in column and column.partition("/")[0] in _MEANS


def figures(spec: Spec, task: Array, of_all: Mapping[str, Array]) -> dict[str, Array]:
    """Each of `of_all` again for each task, with zeros in the episodes of the others."""
    found = {}
    for index, name in enumerate(spec.tasks):
        found[f"{SHARE}/{name}"] = is_own = task == index
        found |= {f"{figure}/{name}": of_all[figure] * is_own for figure in _MEANS}
    return found


def over_own_episodes(spec: Spec, means: Mapping[str, Mean]) -> dict[str, Mean]:
    """From means of those `figures` over all episodes."""
    return {
        f"{figure}/{name}": Mean(means[f"{figure}/{name}"].total, means[f"{SHARE}/{name}"].total)
        for name in spec.tasks
        for figure in _MEANS
    }

"""Which seeds and variants share a compiled program, and how they are grouped on the devices."""

import itertools
from collections.abc import Iterator, Sequence

import jax

from jaxplore.config.schema import Config, Variant
from jaxplore.errors import UsageError
from jaxplore.runs import machine
from jaxplore.runs.agent import Agent
from jaxplore.runs.folder import Group
from jaxplore.runs.run import Run
from jaxplore.training.batch import Batch
from jaxplore.training.layout import Layout, OverEnvs, OverMembers
from jaxplore.training.loop import Loop, Member
from jaxplore.training.program import Program
from jaxplore.types import PyTree

_TRACED = {"frames": True, "learner": {"decay_frames"}, "bonus": {"fade_frames"}}


def _structure(variant: Variant) -> str:
    return repr(variant.structure().model_dump(exclude=_TRACED))  # type: ignore[arg-type]


class Plan:
    """Making one traces every program, so that whatever cannot run is refused before the folder is touched."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._devices = tuple(jax.devices())
        self._explorers = {path: Run(path) for v in config.variants.values() if (path := v.explorer)}
        self._structures = {name: _structure(variant) for name, variant in config.variants.items()}
        one_of_each = {self._structures[name]: variant for name, variant in config.variants.items()}
        self._programs = {structure: self._trace(variant) for structure, variant in one_of_each.items()}
        self._last_batch: tuple[tuple[Program, Layout], Batch] | None = None

    @property
    def columns(self) -> set[str]:
        return {name for program in self._programs.values() for name in program.columns}

    def _explorer(self, variant: Variant, seed: int) -> Agent | None:
        """The explorer of the same seed where there is one, or else the explorers in turn."""
        if not variant.explorer:
            return None
        run = self._explorers[variant.explorer]
        return run.agent(seed if seed in run.seeds else run.seeds[seed % len(run.seeds)], variant.explorer_variant)

    def explorer_params(self, group: Group) -> list[PyTree]:
        explorers = (self._explorer(self.config.variants[name], seed) for name, seed in group.members)
        return [explorer and explorer.params for explorer in explorers]

    def _over_envs(self, variant: Variant) -> OverEnvs | None:
        if self.config.devices.split != "envs":
            return None
        learner, count = variant.learner, len(self._devices)
        if (together := learner.num_envs // getattr(learner, "minibatches", 1)) % count:
            raise UsageError(f"The {together} environments of a minibatch do not split evenly over {count} devices.")
        return OverEnvs(self._devices, learner.num_envs)

    def _trace(self, variant: Variant) -> Program:
        explorer, over_envs = self._explorer(variant, self.config.seeds[0]), self._over_envs(variant)
        loop = Loop(variant, explorer._policy if explorer else None, *([over_envs.spread] if over_envs else []))
        limit = machine.bytes_per_device() * (len(self._devices) if over_envs else 1)
        return Program(loop, Member.of(variant, 0), explorer and explorer.params, limit)

    def groups(self, saved: Sequence[Group]) -> list[Group]:
        """The `saved` groups, then new ones for the members that they lack."""
        variants, groups = self.config.variants, list(saved)
        for group in saved:
            if len({variants[name].updates for name, _ in group.members}) > 1:
                names = ", ".join(dict.fromkeys(name for name, _ in group.members))
                raise UsageError(f"Cannot resume: {names} train as one batch, so raise their frames together.")
        known = {member for group in saved for member in group.members}
        alike: dict[tuple[str, int], list[tuple[str, int]]] = {}
        for name, seed in itertools.product(variants, self.config.seeds):
            if (name, seed) not in known:
                alike.setdefault((self._structures[name], variants[name].updates), []).append((name, seed))
        for (structure, _), members in alike.items():
            fitting = machine.bytes_per_device() // (2 * sum(self._programs[structure].sizes.values()))
            for part, width in self._parts(members, min(fitting, self.config.devices.batch or fitting)):
                groups.append(Group(str(len(groups)), part, width))
        return groups

    def _parts(self, members: Sequence[tuple[str, int]], widest: int) -> Iterator[tuple[tuple, int]]:
        """Equal shares of `members`, at most `widest` to a device."""
        devices, widest = len(self._devices), max(1, widest)
        # A CPU gains nothing from `vmap` over seeds, whose arrays only crowd its cache.
        in_turn = self._devices[0].platform == "cpu" and not self.config.devices.batch
        if self._programs[self._structures[members[0][0]]].loop.envs.on_host:
            devices, in_turn = 1, False
        if self.config.devices.split == "envs":
            devices = widest = 1
        rounds = -(-len(members) // (devices * widest))
        share = -(-len(members) // (devices * rounds))
        for start in range(0, len(members), devices * share):
            yield tuple(members[start : start + devices * share]), 1 if in_turn else share

    def narrowed(self, group: Group) -> list[Group]:
        """Smaller groups in place of one whose compiled program does not fit, or else that one alone."""
        batch, limit = self.batch(group), machine.bytes_per_device()
        if batch.bytes_per_device <= limit:
            return [group]
        if (share := batch.layout.per_device) == 1:
            raise UsageError(
                f"One seed needs {batch.bytes_per_device / 1e9:,.1f} GB, and a device has {limit / 1e9:,.1f} GB. "
                "Lower learner.num_envs, learner.unroll or the network's widths."
            )
        parts = self._parts(group.members, share * limit // batch.bytes_per_device)
        return [Group(f"{group.name}-{index}", *part) for index, part in enumerate(parts)]

    def batch(self, group: Group) -> Batch:
        name, count = group.members[0][0], len(group.members)
        variant, program = self.config.variants[name], self._programs[self._structures[name]]
        # Every process of a team must hold a share, even if it is only padding.
        devices = self._devices if jax.process_count() > 1 else self._devices[: -(-count // group.width)]
        layout = (count == 1 and self._over_envs(variant)) or OverMembers(devices, count, group.width)
        if not self._last_batch or self._last_batch[0] != (program, layout):
            self._last_batch = (program, layout), Batch(program, layout, Member.of(variant, 0))
        return self._last_batch[1]

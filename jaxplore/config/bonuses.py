"""The `bonus` section: the options of every built-in bonus, and its name."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from jaxplore.config.learners import OptimiserOptions
from jaxplore.config.networks import EncoderOptions, Width
from jaxplore.config.options import Count, Fraction, Frames, Options, Positive, Weight, validate
from jaxplore.config.plugins import load_class
from jaxplore.errors import UsageError, unknown


class BonusOptions(Options):
    name: str = ""
    """A name from `jaxplore list bonuses`, or `module:Class` for your own."""
    coef: Weight = 0.01
    """Alpha, the weight of the bonus."""
    standardise: bool = True
    """Divides the bonus by its deviation over each batch."""
    centre: bool = True
    """Standardising also subtracts the batch's mean."""
    fade: Literal["success", "frames", "none"] = "success"
    """Alpha shrinks as the recent success rate rises, or linearly with frames, or not at all."""
    fade_frames: Frames | None = None
    """The length of a fade by frames. By default the budget that the run first had."""
    fade_floor: Fraction = 0.3
    """The share of alpha that never fades."""
    separate_value: bool = False
    """Gives the bonus a value head of its own."""

    sensors: ClassVar[tuple[str, ...]] = ()
    """What the bonus reads beside the observation. Only these are computed."""
    outlives_episodes: ClassVar[bool] = False
    """Whether `reward` remembers earlier episodes, other than through trained parameters. `check_bonus` asks."""


class KeyedOptions(BonusOptions):
    count_key: Literal["view", "full_state"] = "view"
    """What is counted. Images go through SimHash. `full_state`, the whole grid and pose, is privileged."""
    hash_bits: Annotated[int, Field(ge=1, le=1024)] = 128
    """SimHash's length."""

    @property
    def sensors(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("full_state",) if self.count_key == "full_state" else ()


class TableOptions(KeyedOptions):
    shared_counts: bool = True
    """Counts that outlive an episode are shared by a seed's environments, or private to each as published."""
    count_slots: Annotated[int, Field(ge=16, le=2**28)] | None = None
    """The slots of each such table: by default 2,097,152 when shared and 65,536 when private."""


class CountOptions(TableOptions):
    counts: Literal["episodic", "lifelong", "random"] = "episodic"
    """Counts clear at each episode, never, or at random."""
    clear_probability: Fraction = 0.001
    """The chance per step that random counts clear."""

    @property
    def outlives_episodes(self) -> bool:  # type: ignore[override]
        return self.counts != "episodic"


class DiscountOptions(CountOptions):
    discount: Literal["sqrt", "first_visit"] = "sqrt"
    """The bonus is divided by the root of the count, or paid on the first visit only."""


class ViewXOptions(DiscountOptions):
    lam: Weight = 1.0
    """Lambda, which is paid even when nothing new is seen."""

    @property
    def sensors(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*super().sensors, "odometry", *(() if self.name == "viewx-location" else ("top_down",)))


class CBETOptions(CountOptions):
    @property
    def sensors(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*super().sensors, "panorama")


class MADEOptions(TableOptions):
    window: Count = 1024
    """How many of an environment's own last steps count as recent."""

    outlives_episodes: ClassVar[bool] = True


class LearnedOptions(OptimiserOptions, BonusOptions):
    minibatches: Count = 4
    """Gradient steps of the auxiliary loss per update, each on its own share of the environments."""
    loss_scale: Weight = 1.0
    """Multiplies the auxiliary loss, which is a mean. The papers' code sums it over the unroll instead."""


class LearnedViewOptions(ViewXOptions, LearnedOptions):
    network: EncoderOptions = EncoderOptions(widths=(128,))
    """The encoder of the network that predicts the top-down view."""


class EmbeddingOptions(LearnedOptions):
    network: EncoderOptions = EncoderOptions(widths=(64,))
    """The embedding network. Its one-hot planes hold every cell's colour."""
    embedding_size: Annotated[int, Field(ge=0, le=16384)] = 32
    """The width of a last, linear layer. 0 leaves it out."""
    head_widths: tuple[Width, ...] = (64,)
    """The hidden layers of the networks that read the embedding."""


class DistillationOptions(EmbeddingOptions):
    target_widths: tuple[Width, ...] = ()
    """The hidden layers of the fixed target, after its encoder. `head_widths` are the predictor's."""
    frozen_encoder: bool = False
    """Predictor and target share one fixed random encoder, as in NovelD's code."""
    loss_coef: Weight = 1.0
    """The weight of the distillation loss."""
    squared: bool = False
    """Squares every norm, as ViewX's appendix prints them. The published code does not."""


class NovelDOptions(KeyedOptions, DistillationOptions):
    scale: Weight = 0.5
    """The weight of the previous observation's novelty."""


class DynamicsOptions(EmbeddingOptions):
    forward_coef: Weight = 10.0
    """The weight of the forward model's loss."""
    inverse_coef: Weight = 1.0
    """The weight of the inverse model's loss."""
    squared: bool = False
    """Squares every norm, as ViewX's appendix prints them. The published code does not."""


class SimCLROptions(EmbeddingOptions):
    temperature: Positive = 0.1
    """NT-Xent's tau."""
    reach: Count = 2
    """k: a positive pair lies up to this many steps before and after its anchor."""
    min_offset: Annotated[int, Field(ge=0, le=1)] = 1
    """Offsets start at 1 in the paper's text, and at 0 in its figure."""


class ImpactOptions(KeyedOptions):
    aggregate: Literal["step", "min"] = "step"
    """The last step's distance over the root of the episodic count, or the least distance to this episode."""


class RIDEOptions(ImpactOptions, DynamicsOptions):
    pass


class RIDESimCLROptions(ImpactOptions, SimCLROptions):
    pass


class ECOptions(EmbeddingOptions):
    head_widths: Annotated[tuple[Width, ...], Field(min_length=1)] = (32,)
    """The comparator's hidden layers."""
    beta: float = 1.0
    """What the aggregate reachability is subtracted from."""
    reach: Count = 2
    """k: pairs up to this many steps apart are reachable."""
    gap: Count = 5
    """Gamma: pairs at least `gap` times `reach` steps apart are not."""
    aggregate: Literal["max", "mean"] = "mean"
    """How the comparator's scores are pooled over the episode."""


class E3BOptions(EmbeddingOptions):
    ridge: Positive = 0.1
    """The covariance starts each episode at this multiple of the identity."""


class BuiltIn(NamedTuple):
    summary: str
    implementation: str
    """`module:Class` under `jaxplore.bonuses`."""
    schema: type[BonusOptions]
    defaults: Mapping[str, Any] = {}


BONUSES = {
    "none": BuiltIn("No bonus", "base:NoBonus", BonusOptions),
    "viewx": BuiltIn("Newly seen area plus lambda, discounted by counts", "viewx:ViewX", ViewXOptions),
    "viewx-r1": BuiltIn("Newly seen area", "viewx:R1", ViewXOptions),
    "viewx-r2": BuiltIn("Newly seen area, discounted by counts", "viewx:R2", ViewXOptions),
    "viewx-r3": BuiltIn("ViewX with whether anything new was seen, not how much", "viewx:R3", ViewXOptions),
    "viewx-location": BuiltIn("ViewX with the area stood on", "viewx:Location", ViewXOptions),
    "viewx-learned": BuiltIn(
        "ViewX with a top-down view predicted from the observation", "learned_view:LearnedViewX", LearnedViewOptions
    ),
    "count": BuiltIn("1 / sqrt(visits)", "counting:Count", DiscountOptions, {"counts": "lifelong"}),
    "cbet": BuiltIn("Counts of views and of changes to the panorama", "counting:CBET", CBETOptions),
    "made": BuiltIn("Lifelong and recent counts of view-action pairs", "counting:MADE", MADEOptions),
    "rnd": BuiltIn("Error in imitating a random network", "distillation:RND", DistillationOptions),
    "noveld": BuiltIn("Rise in RND's novelty, on first visits", "distillation:NovelD", NovelDOptions),
    "icm": BuiltIn("Error of a forward model", "dynamics:ICM", DynamicsOptions),
    "ride": BuiltIn("Change of a dynamics embedding, discounted by counts", "ride:RIDE", RIDEOptions),
    "ride-minagg": BuiltIn(
        "Distance to the episode in a dynamics embedding",
        "ride:RIDE",
        RIDEOptions,
        {"aggregate": "min", "forward_coef": 0.1},
    ),
    "ride-simclr": BuiltIn("Change of a SimCLR embedding, discounted by counts", "ride:RIDESimCLR", RIDESimCLROptions),
    "ec-simclr": BuiltIn(
        "Distance to the episode in a SimCLR embedding",
        "ride:RIDESimCLR",
        RIDESimCLROptions,
        {"aggregate": "min"},
    ),
    "ec": BuiltIn("Learned unreachability from the episode", "reachability:EC", ECOptions),
    "e3b": BuiltIn("Elliptical novelty within the episode", "elliptical:E3B", E3BOptions),
}


def bonus_options(settings: Mapping[str, Any]) -> BonusOptions:
    """A built-in bonus's options, or the user's own bonus itself."""
    name = str(settings.get("name", "viewx")).strip()
    if ":" in name:
        own_class = load_class(name)
        if not issubclass(own_class, BonusOptions):
            raise UsageError(f"{name!r} must be a subclass of jaxplore.Bonus.")
        if hasattr(own_class, "loss") and not issubclass(own_class, LearnedOptions):
            raise UsageError(f"{name!r} has a loss, which only a subclass of jaxplore.LearnedBonus trains on.")
        if missing := ", ".join(sorted(own_class.__abstractmethods__)):
            raise UsageError(f"{name!r} must define: {missing}.")
        return validate(own_class, {**settings, "name": name}, "bonus", name)
    folded = name.casefold().replace("_", "-")
    if folded not in BONUSES:
        raise unknown("bonus", name, BONUSES)
    built_in = BONUSES[folded]
    return validate(built_in.schema, {**built_in.defaults, **settings, "name": folded}, "bonus", folded)

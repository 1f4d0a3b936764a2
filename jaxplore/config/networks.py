"""The shapes of the policy and of the bonuses' embedding networks."""

from typing import Annotated, Literal

from pydantic import Field

from jaxplore.config.options import Options

Width = Annotated[int, Field(ge=1, le=16384)]
Stride = Annotated[int, Field(ge=1, le=8)]


class EncoderOptions(Options):
    input: Literal["auto", "raw", "scaled"] = "auto"
    """`raw` is the observation's own numbers, `scaled` those over 255. `auto` is one-hot planes for a grid,
    scaled for an image and raw for a vector."""
    channels: tuple[Width, ...] | None = None
    """One 3x3 ELU convolution each. By default five of 32 for an image, and none otherwise."""
    strides: Annotated[tuple[Stride, ...], Field(min_length=1)] = (2,)
    """One for each convolution; the last repeats."""
    widths: tuple[Width, ...] = (128, 128)
    """The ReLU layers that follow."""
    layer_norm: bool = True
    """Normalises the first of those layers."""
    convolution: Literal["auto", "matmul", "native"] = "auto"
    """The same function, as matrix products or through `lax.conv`. `auto` is `matmul` on a CPU."""
    dtype: Literal["float32", "bfloat16"] = "float32"
    """The precision of matrix products. Parameters and losses stay in float32."""


class NetworkOptions(EncoderOptions):
    widths: tuple[Width, ...] = (64, 64)
    """The ReLU layers that follow."""
    colours: Literal["near", "match", "all"] = "match"
    """Which colours the one-hot planes hold: those of the cell ahead and the carried object; those, and a plane
    that marks objects of the carried colour; or every cell's."""
    previous_action: bool = True
    """Feeds the policy its own last action."""
    core: Literal["gru", "lstm"] = "gru"
    """The recurrent cell."""
    core_size: Width = 64
    """Its width."""
    core_layers: Annotated[int, Field(ge=1, le=8)] = 1
    """How many are stacked."""
    skip: bool = True
    """Lets the heads read the encoder beside the core."""
    head_init: Literal["small", "unit"] = "small"
    """The orthogonal gain of the action head: 0.01, or 1 as in the papers."""

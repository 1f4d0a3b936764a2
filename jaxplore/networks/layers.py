"""Dense layers and convolutions, with the papers' initialisation."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from pydantic import Field

from jaxplore.types import Array, Key

RELU_GAIN = 2**0.5
Width = Annotated[int, Field(ge=1, le=16384)]


def orthogonal(gain: float = 1.0) -> Callable[..., Array]:
    """Return an orthogonal initialiser that handles one seed at a time, since batched QR can deadlock XLA on a CPU."""

    def initialise(key: Key, shape: Sequence[int], dtype: Any = jnp.float32) -> Array:
        return jax.custom_batching.sequential_vmap(lambda key: nn.initializers.orthogonal(gain)(key, shape, dtype))(key)

    return initialise


def dense(width: int, gain: float = RELU_GAIN, dtype: Any = None, name: str | None = None) -> nn.Dense:
    return nn.Dense(width, kernel_init=orthogonal(gain), dtype=dtype, name=name)


class MLP(nn.Module):
    """ReLU layers of `widths`, then a linear one of `size`."""

    widths: Sequence[int]
    size: int

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in self.widths:
            x = nn.relu(dense(width)(x))
        return dense(self.size, 1.0)(x)


def patches_of(x: Array, side: int) -> Array:
    """[N, height, width, channels] to [N, height / side, width / side, side² channels], padded with zeros to fit."""
    x = jnp.pad(x, ((0, 0), (0, -x.shape[1] % side), (0, -x.shape[2] % side), (0, 0)))
    batch, rows, columns = len(x), x.shape[1] // side, x.shape[2] // side
    return x.reshape(batch, rows, side, columns, -1).swapaxes(2, 3).reshape(batch, rows, columns, -1)


class Convolution(nn.Module):
    """3x3, padded by 1, on [N, height, width, channels].

    XLA's own CPU convolution has a gradient that is many times slower inside `scan`. `matmul` computes the same
    function of the same parameters as one matrix product.
    """

    channels: int
    stride: int
    method: str

    @nn.compact
    def __call__(self, x: Array) -> Array:
        shape = (3, 3, x.shape[-1], self.channels)
        kernel = self.param("kernel", orthogonal(RELU_GAIN), shape).astype(x.dtype)
        bias = self.param("bias", nn.initializers.zeros, (self.channels,)).astype(x.dtype)
        if self.method == "auto":
            return jax.lax.platform_dependent(x, kernel, cpu=self._matmul, default=self._native) + bias
        return (self._matmul if self.method == "matmul" else self._native)(x, kernel) + bias

    @nn.nowrap
    def _native(self, x: Array, kernel: Array) -> Array:
        strides, padding = (self.stride, self.stride), ((1, 1), (1, 1))
        return jax.lax.conv_general_dilated(x, kernel, strides, padding, dimension_numbers=("NHWC", "HWIO", "NHWC"))

    @nn.nowrap
    def _matmul(self, x: Array, kernel: Array) -> Array:
        batch, height, width, depth = x.shape
        if height * width * depth <= 256:
            # Small inputs: spread the kernel into the matrix of the whole layer.
            taps = np.einsum("iya,jxb->abyxij", _taps(height, self.stride), _taps(width, self.stride))
            blocks = taps.reshape(-1, 9).astype(x.dtype) @ kernel.reshape(9, -1)
            matrix = jnp.moveaxis(blocks.reshape(*taps.shape[:4], depth, -1), 4, 2)
            flat = x.reshape(batch, -1) @ matrix.reshape(height * width * depth, -1)
            return flat.reshape(batch, *matrix.shape[3:])
        padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
        patches = [padded[:, i : i + height : self.stride, j : j + width : self.stride] for i, j in np.ndindex(3, 3)]
        flat = jnp.concatenate(patches, -1).reshape(-1, 9 * depth) @ kernel.reshape(9 * depth, -1)
        return flat.reshape(*patches[0].shape[:3], -1)


def _taps(side: int, stride: int) -> np.ndarray:
    """Whether kernel tap i of output y reads input a, as [i, y, a]."""
    reads = np.arange(0, side, stride) + np.arange(-1, 2)[:, None]
    return reads[..., None] == np.arange(side)

"""GRU and LSTM layers that run over a whole unroll, and reset at episode starts."""

import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxplore.maths.fusion import unfused_on_cpu
from jaxplore.networks.layers import dense, orthogonal
from jaxplore.types import Array

Cell = Callable[[Array, Array, Array], Array]
"""(state, projected input, projected hidden vector) to the next state, which starts with the hidden vector."""


def gru(state: Array, from_input: Array, from_hidden: Array) -> Array:
    reset_x, keep_x, new_x = jnp.split(from_input, 3, -1)
    reset_h, keep_h, new_h = jnp.split(from_hidden, 3, -1)
    new = jnp.tanh(new_x + nn.sigmoid(reset_x + reset_h) * new_h)
    return new + nn.sigmoid(keep_x + keep_h) * (state - new)


def lstm(state: Array, from_input: Array, from_hidden: Array) -> Array:
    write, keep, new, read = jnp.split(from_input + from_hidden, 4, -1)
    cell = nn.sigmoid(keep) * jnp.split(state, 2, -1)[1] + nn.sigmoid(write) * jnp.tanh(new)
    return jnp.concatenate([nn.sigmoid(read) * jnp.tanh(cell), cell], -1)


CORES: dict[str, tuple[Cell, int, int]] = {"gru": (gru, 3, 1), "lstm": (lstm, 4, 2)}
"""The cell, its gates, and the vectors in its state."""


def _project(hidden: Array, kernel: Array) -> Array:
    return (hidden.astype(kernel.dtype) @ kernel).astype(jnp.float32)


def _scan(step: Callable, carry: Array, inputs: tuple[Array, ...], reverse: bool = False) -> tuple[Array, Any]:
    """Scan with a barrier between slicing the inputs and the cell on a CPU, where fusing the two is slower."""
    return jax.lax.scan(lambda carry, now: step(carry, unfused_on_cpu(now)), carry, inputs, reverse=reverse)


def _forward(cell: Cell, kernel: Array, state: Array, inputs: Array, first: Array) -> tuple[Array, tuple]:
    def step(state: Array, now: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        state = jnp.where(now[1][:, None], 0, state)
        from_hidden = _project(state[:, : len(kernel)], kernel)
        state = cell(state, now[0], from_hidden)
        return state, (state, from_hidden)

    _, stacked = _scan(step, state, (inputs, first))
    states, from_hidden = stacked
    before = jnp.where(first[..., None], 0, jnp.concatenate([state[None], states[:-1]]))
    return states, (kernel, before, inputs, from_hidden, first)


def _backward(cell: Cell, saved: tuple, d_states: Array) -> tuple[Array, Array, Array, None]:
    kernel, before, inputs, from_hidden, first = saved
    size, transposed = len(kernel), kernel.T

    def step(d_later: Array, now: tuple[Array, ...]) -> tuple[Array, tuple[Array, Array]]:
        d_state, first, *arguments = now
        d_before, d_input, d_hidden = jax.vjp(cell, *arguments)[1](d_state + d_later)
        d_before += jnp.pad(_project(d_hidden, transposed), ((0, 0), (0, d_before.shape[1] - size)))
        return jnp.where(first[:, None], 0, d_before), (d_input, d_hidden)

    d_start, stacked = _scan(
        step, jnp.zeros_like(d_states[0]), (d_states, first, before, inputs, from_hidden), reverse=True
    )
    d_inputs, d_hidden = stacked
    hidden = before[..., :size].reshape(-1, size).astype(kernel.dtype)
    return hidden.T @ d_hidden.reshape(len(hidden), -1).astype(kernel.dtype), d_start, d_inputs, None


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def recur(cell: Cell, kernel: Array, state: Array, inputs: Array, first: Array) -> Array:
    """The states [T, B, state] after each step.

    The gradient is written out so that the kernel's is one large product, not a thin one at every step.
    """
    return _forward(cell, kernel, state, inputs, first)[0]


recur.defvjp(_forward, _backward)


class Core(nn.Module):
    kind: str
    size: int
    dtype: str

    @nn.compact
    def __call__(self, state: Array, x: Array, first: Array) -> tuple[Array, Array]:
        """The states [T, B, state] after each step, and the outputs [T, B, size]."""
        cell, gates, _ = CORES[self.kind]
        kernel = self.param("recurrent", orthogonal(), (self.size, gates * self.size))
        inputs = dense(gates * self.size, 1.0, self.dtype)(x.reshape(first.size, -1))
        inputs = inputs.reshape(*first.shape, -1).astype(jnp.float32)
        states = recur(cell, kernel.astype(self.dtype), state, inputs, first)
        return states, states[..., : self.size]

"""The recurrence y_t = decay_t * y_{t-1} + term_t, which returns and a linear core both follow."""

import functools

import jax

from jaxplore.types import Array


def _in_turn(decays: Array, terms: Array, start: Array, reverse: bool) -> Array:
    def step(total: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        total = now[0] * total + now[1]
        return total, total

    return jax.lax.scan(step, start, (decays, terms), reverse=reverse)[1]


def _at_once(decays: Array, terms: Array, start: Array, reverse: bool) -> Array:
    def join(earlier: tuple[Array, Array], later: tuple[Array, Array]) -> tuple[Array, Array]:
        return earlier[0] * later[0], later[0] * earlier[1] + later[1]

    kept, added = jax.lax.associative_scan(join, (decays, terms), reverse=reverse)
    return kept * start + added


def decayed_sums(decays: Array, terms: Array, start: Array, reverse: bool = False) -> Array:
    """Every y_t, with time as the first axis. With `reverse`, `start` comes after the last step.

    A CPU takes the steps in turn. An accelerator joins them pairwise, which is more work in far fewer rounds.
    """
    if len(terms) == 1:
        return decays * start + terms
    in_turn, at_once = (functools.partial(method, reverse=reverse) for method in (_in_turn, _at_once))
    return jax.lax.platform_dependent(decays, terms, start, cpu=in_turn, default=at_once)

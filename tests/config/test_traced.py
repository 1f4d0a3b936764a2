"""A bonus's floats arrive traced, and it may build other bonuses and parts from them."""

import jax
import pytest
from pydantic import Field

from jaxplore import UsageError, make_bonus
from jaxplore.bonuses import BONUSES
from jaxplore.bonuses.ride import RIDE
from jaxplore.config.options import Options, Positive
from jaxplore.parts.dynamics import Dynamics


@pytest.mark.parametrize("name", BONUSES)
def test_every_coefficient_of_a_bonus_may_be_traced(name):
    plain = make_bonus(name)
    values = jax.tree.map(lambda value: value / 2, plain.coefficients())
    built = jax.jit(lambda traced: make_bonus(name, **traced))(values)
    assert built.structure() == plain.structure()
    assert jax.tree.leaves(built) == pytest.approx(jax.tree.leaves(values))


class Inner(Options):
    share: float = Field(gt=2, lt=3)
    scale: Positive | None = None


class Outer(Options):
    inner: Inner = Inner(share=2.5)


@pytest.mark.parametrize(
    "through",
    [
        lambda x: make_bonus("e3b", ridge=x).ridge,
        lambda x: Dynamics(forward_coef=x).forward_coef,
        lambda x: RIDE(dynamics=Dynamics(forward_coef=x)).dynamics.forward_coef,
        lambda x: Inner(share=x).share,
        lambda x: Outer(inner={"scale": x}).inner.scale,
    ],
    ids=["make_bonus", "a part", "a part of a bonus", "without a default", "in a section"],
)
def test_the_traced_value_itself_is_held(through):
    assert jax.grad(lambda x: through(x) ** 2)(3.0) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda x: {"embedding_size": x}, "embedding_size cannot be this traced value"),
        (lambda x: {"head_widths": x}, "head_widths cannot be this traced value"),
        (lambda x: {"ridge": x[None]}, "only as a scalar"),
        (lambda x: {"ridge": x, "coef": -1}, "coef cannot be -1"),
    ],
)
def test_all_else_is_still_checked(options, message):
    with pytest.raises(UsageError, match=message):
        jax.eval_shape(lambda x: make_bonus("e3b", **options(x)), 1.0)

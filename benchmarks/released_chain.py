"""The chain of the release that speed is compared with, whose trainer had another interface. It runs in that tree."""

import json

import jax
from chain import chain_of
from jaxplore.config.resolve import resolve
from jaxplore.training.loop import Loop, Member

(variant,) = resolve("accelerator")[0].variants.values()
loop, member = Loop(variant), Member.of(variant, 0)
state = jax.eval_shape(loop.init, member)
chain = chain_of(lambda state: loop.update(state, member), state)
print(json.dumps({"frames": variant.learner.frames_per_update, **chain._asdict()}))

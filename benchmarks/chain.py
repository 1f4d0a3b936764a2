"""How much of an update must happen in turn on a GPU, counted without one.

The update is lowered for CUDA, and the trip counts of its loops are multiplied out. A step is one pass through a loop
that holds no other. Unrolling a loop would hide its steps, so the operations that they run are counted too.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.export
import numpy as np
from jax.interpreters import mlir

OPEN_ENDED_PASSES = 4
"""For a loop whose length depends on the data. Four passes of the level generator serve every environment once."""


class Chain(NamedTuple):
    steps: int
    operations: int


def _operations(region: Any) -> Iterator[Any]:
    return (each.operation for block in region.blocks for each in block.operations)


def _constant(value: Any) -> int | None:
    source = getattr(value.owner, "operation", None)
    if source is None or source.name != "stablehlo.constant":
        return None
    return int(np.array(source.attributes["value"]))


def _passes(loop: Any) -> int:
    """A scan lowers to a loop that goes on while its counter is below a constant."""
    *_, last, _ = _operations(loop.regions[0])
    counters = list(loop.regions[0].blocks[0].arguments)
    if last.name == "stablehlo.compare" and last.operands[0] in counters:
        start, end = _constant(loop.operands[counters.index(last.operands[0])]), _constant(last.operands[1])
        if start is not None and end is not None:
            return end - start
    return OPEN_ENDED_PASSES


def _count(region: Any, functions: dict[str, Any]) -> Chain:
    parts = [Chain(0, 0)]
    for operation in _operations(region):
        if operation.name == "stablehlo.while":
            body, passes = _count(operation.regions[1], functions), _passes(operation)
            parts.append(Chain(passes * max(body.steps, 1), passes * body.operations))
        elif operation.name == "stablehlo.case":
            parts.append(max(_count(branch, functions) for branch in operation.regions))
        elif operation.name == "func.call":
            parts.append(_count(functions[operation.attributes["callee"].value], functions))
        elif operation.name not in ("stablehlo.constant", "stablehlo.return", "func.return"):
            parts.append(Chain(0, 1))
    return Chain(*map(sum, zip(*parts, strict=True)))


def chain_of(function: Any, *arguments: Any) -> Chain:
    leaves, structure = jax.tree.flatten(arguments)
    flat = jax.jit(lambda *leaves: jax.tree.leaves(function(*structure.unflatten(leaves))))
    text = jax.export.export(flat, platforms=["cuda"])(*leaves).mlir_module()
    with mlir.make_ir_context():
        module = mlir.ir.Module.parse(text)
        functions = {each.attributes["sym_name"].value: each.regions[0] for each in module.body.operations}
        return _count(functions["main"], functions)

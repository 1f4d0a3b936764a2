"""What a program that XLA compiled for a GPU would do, read from its text: kernel launches, bytes and waits.

- Every instruction that is not mere bookkeeping is one launch. A loop of known length multiplies its body.
- A loop of unknown length, and a conditional, make the host wait for the GPU. The loop counts as one round, and the
  conditional as its costliest branch.
- A kernel's bytes are its inputs and its results. Of an input that it only slices, gathers from or updates in place,
  just the part that it touches counts. Caches are ignored, and so is the scratch space of library calls.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

STAGES = "levels", "acting", "bonus", "bonus_learning", "learning", "logging"
"""The trainer's named scopes. The rest of an update is `other`."""
_BOOKKEEPING = "parameter", "constant", "tuple", "get-tuple-element", "bitcast", "opt-barrier"
_READS_A_PART = "gather", "dynamic-slice", "slice"
_PLACE_OF_THE_UPDATE = {"scatter": -1, "dynamic-update-slice": 1}
_COMPUTATION = re.compile(r"^(?P<entry>ENTRY )?%(?P<name>\S+) .*\{\n(?P<body>(?:  .*\n)*)\}", re.MULTILINE)
_INSTRUCTION = re.compile(r"%(?P<name>\S+) = (?P<shape>.*?) (?P<kind>[a-z][\w-]*)\((?P<inputs>[^)]*)\)(?P<rest>.*)")


class Instruction(NamedTuple):
    name: str
    shape: str
    kind: str
    inputs: list[str]
    attributes: str

    def attribute(self, pattern: str) -> str | None:
        found = re.search(pattern, self.attributes)
        return found and found[1]

    @property
    def result_bytes(self) -> int:
        shape = self.shape
        if self.kind.endswith("-start"):  # An asynchronous call lists its inputs before its result.
            shape = shape.partition("), ")[2]
        shape = re.sub(r", s8\[\d+\]\{0\}\)$", ")", shape)  # Scratch space.
        arrays = re.findall(r"\b(?:pred|[a-z]+(\d+))\[([\d,]*)\]", shape)
        return sum(int(bits or 8) * math.prod(map(int, filter(None, sides.split(",")))) // 8 for bits, sides in arrays)


class Work(NamedTuple):
    """Of one instruction, over all the times that it runs."""

    stage: str
    name: str
    launches: int = 0
    bytes: int = 0
    waits: int = 0
    times: int = 1
    """How often the loop body that holds it runs."""


class Program:
    def __init__(self, text: str) -> None:
        self._computations: dict[str, dict[str, Instruction]] = {}
        for computation in _COMPUTATION.finditer(text):
            instructions = [
                Instruction(line["name"], line["shape"], line["kind"], _names(line["inputs"]), line["rest"])
                for line in _INSTRUCTION.finditer(computation["body"])
            ]
            name = "entry" if computation["entry"] else computation["name"]
            self._computations[name] = {instruction.name: instruction for instruction in instructions}

    def work(self, computation: str = "entry", times: int = 1, outer_stage: str = "other") -> Iterator[Work]:
        instructions = self._computations[computation]
        for each in instructions.values():
            scopes = re.findall(r"\w+", each.attribute(r'op_name="([^"]*)"') or "")
            stage = next((scope for scope in scopes if scope in STAGES), outer_stage)
            if each.kind == "while":
                rounds = each.attribute(r'"known_trip_count":\{"n":"(\d+)"')
                if rounds is None:
                    yield Work(stage, each.name, waits=times, times=times)
                yield from self.work(each.attribute(r"body=%([\w.-]+)"), times * int(rounds or 1), stage)
            elif each.kind == "conditional":
                yield Work(stage, each.name, waits=times, times=times)
                branches = _names(each.attributes.partition("metadata=")[0])
                yield from max((list(self.work(branch, times, stage)) for branch in branches), key=len)
            elif each.kind == "call":
                yield from self.work(each.attribute(r"to_apply=%([\w.-]+)"), times, stage)
            elif each.kind not in _BOOKKEEPING and not each.kind.endswith("-done"):
                moved = self._bytes(each, sum(instructions[name].result_bytes for name in each.inputs))
                yield Work(stage, f"{each.name} {each.shape}", times, times * moved, times=times)

    def _bytes(self, kernel: Instruction, input_bytes: int) -> int:
        inner = self._computations.get(kernel.attribute(r"calls=%([\w.-]+)") or "")
        if not inner:
            return input_bytes + kernel.result_bytes
        moved = kernel.result_bytes
        for each in inner.values():
            if each.kind == "parameter":
                moved += min(each.result_bytes, _read_of(each, inner))
            elif each.kind in _PLACE_OF_THE_UPDATE and _is_an_input(inner[each.inputs[0]], inner):
                moved += inner[each.inputs[_PLACE_OF_THE_UPDATE[each.kind]]].result_bytes - each.result_bytes
        return max(0, moved)


def _is_an_input(array: Instruction, kernel: dict[str, Instruction]) -> bool:
    return array.kind == "parameter" or (array.kind == "bitcast" and _is_an_input(kernel[array.inputs[0]], kernel))


def _read_of(array: Instruction, kernel: dict[str, Instruction]) -> int:
    """The bytes that a kernel's instructions read of `array`, added up."""
    readers, read = [each for each in kernel.values() if array.name in each.inputs], 0
    for reader in readers:
        is_first = reader.inputs[0] == array.name
        if reader.kind == "bitcast":
            read += _read_of(reader, kernel)
        elif is_first and reader.kind in _READS_A_PART:
            read += reader.result_bytes
        elif not (is_first and reader.kind in _PLACE_OF_THE_UPDATE):
            read += array.result_bytes
    return read if readers else array.result_bytes


def _names(text: str) -> list[str]:
    return re.findall(r"%([\w.-]+)", text)

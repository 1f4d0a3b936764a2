"""A worker process: it steps some simulators on request, and resets each as soon as its episode ends.

A request is JSON. A reply is one byte for its kind, then JSON or an `.npy` record array, which any NumPy reads.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import pkgutil
import signal
import threading
import time
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxplore.envs.host.simulator import Outcome, Simulator

DESCRIPTION, RECORDS, FAILURE = b"D", b"R", b"F"
_OUTCOME = [("reward", "f4"), ("terminated", "?"), ("truncated", "?"), ("success", "?"), ("cells_visited", "i4")]


class Episodes:
    """One simulator's episodes, one after another."""

    def __init__(self, simulator: Simulator, max_steps: int, seed: list[int]) -> None:
        self.simulator, self._max_steps = simulator, max_steps
        self._seed = seed
        self._random = np.random.default_rng(seed)
        self.begin()

    def begin(self) -> None:
        if getattr(self.simulator.options, "fixed_start", False):
            self._random = np.random.default_rng(self._seed)
        self.simulator.reset(int(self._random.integers(2**31)))
        self._steps, self._won, self.places = 0, False, {self.simulator.place()}

    def step(self, action: int) -> Outcome:
        outcome = self.simulator.step(action)
        self._steps += 1
        self.places.add(self.simulator.place())
        if outcome.success and not getattr(self.simulator.options, "end_on_success", True):
            outcome = Outcome(0.0 if self._won else outcome.reward, False, outcome.truncated, not self._won)
            self._won = True
        return outcome._replace(truncated=outcome.truncated or self._steps >= self._max_steps)


class Worker:
    def open(self, simulator: str, options: dict[str, Any], sensors: list[str], count: int) -> dict[str, Any]:
        simulator_class = pkgutil.resolve_name(f"jaxplore.envs.host.{simulator}")
        self._simulators = [simulator_class(SimpleNamespace(**options)) for _ in range(count)]
        first = self._simulators[0]
        first.reset(0)
        self._spec, self._names = first.describe(), ["obs", *sensors]
        readings = [(name, x.dtype.str, x.shape) for name in self._names for x in [first.sense(name)]]
        self._record = np.dtype([*_OUTCOME, ("after", readings), ("fresh", readings)])
        return {"spec": self._spec, "readings": readings}

    def _read(self, simulator: Simulator, into: Any) -> None:
        for name in self._names:
            into[name] = simulator.sense(name)

    def reset(self, seeds: list[list[int]]) -> np.ndarray:
        records = np.zeros(len(seeds), self._record)
        self._episodes = []
        for simulator, seed, record in zip(self._simulators, seeds, records):
            self._episodes.append(Episodes(simulator, self._spec["max_steps"], seed))
            self._read(simulator, record["fresh"])
        return records

    def step(self, actions: list[int]) -> np.ndarray:
        records = np.zeros(len(actions), self._record)
        for episodes, action, record in zip(self._episodes, actions, records):
            outcome = episodes.step(action)
            for index, value in enumerate((*outcome, len(episodes.places))):
                record[index] = value
            self._read(episodes.simulator, record["after"])
            if outcome.terminated or outcome.truncated:
                episodes.begin()
                self._read(episodes.simulator, record["fresh"])
        return records

    def answer(self, request: bytes) -> bytes:
        try:
            method, *arguments = json.loads(request)
            result = getattr(self, method)(*arguments)
        except Exception as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            return FAILURE + json.dumps({"cause": f"{type(error).__name__}: {error}", "missing": missing}).encode()
        if isinstance(result, dict):
            return DESCRIPTION + json.dumps(result).encode()
        buffer = io.BytesIO()
        np.save(buffer, result)
        return RECORDS + buffer.getvalue()


def _end_with(parent: int) -> None:
    """A simulator that hangs would never notice its pipe closing."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main(descriptor: int, parent: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A scheduler signals every process, and the run must save first.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    connection, worker = Connection(descriptor), Worker()
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send_bytes(worker.answer(connection.recv_bytes()))

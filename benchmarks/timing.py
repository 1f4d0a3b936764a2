"""How every rate is timed, ours and the peers' alike."""

import statistics
import time
from collections.abc import Callable
from typing import Any


def seconds_per_call(advance: Callable[[Any], Any], state: Any, seconds: float = 2.0) -> float:
    """The median of at least three calls, after one that compiles. Each call gets the last one's result."""
    state, times = advance(state), []
    while len(times) < 3 or sum(times) < seconds:
        began = time.perf_counter()
        state = advance(state)
        times.append(time.perf_counter() - began)
    return statistics.median(times)

"""A user's function that sees each row of metrics, and may stop the run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxplore.runs.metrics_file import Row


@dataclass
class Callback:
    function: Callable[[Row], Any]
    wants_to_stop: bool = False
    error: Exception | None = None
    """What it raised. That waits until the run has saved."""

    def show(self, rows: Sequence[Row]) -> None:
        try:
            answers = [self.function(dict(row)) for row in rows]
        except Exception as error:
            self.error, answers = error, [True]
        # Not any true value: a function may return what it has written or logged.
        flags = [answer for answer in answers if isinstance(answer, bool | np.bool_ | jax.Array)]
        self.wants_to_stop = any(np.array_equal(flag, True) for flag in flags)

"""Files that an analysis writes."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from jaxplore.errors import UsageError


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None

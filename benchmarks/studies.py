"""The `study-*` presets, and the file that holds one line of results for each of their agents."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from jaxplore.config.files import presets
from jaxplore.config.resolve import resolve
from jaxplore.config.schema import Variant

RESULTS = Path(__file__).parent / "results/studies.jsonl"
STUDIES = [name.removeprefix("study-") for name in presets() if name.startswith("study-")]
ROC_GRID = [(step / 20) ** 2 for step in range(21)]
"""The false positive rates at which a curve is kept."""


class Trial(NamedTuple):
    label: str
    variant: Variant
    seed: int

    @property
    def key(self) -> str:
        """It changes with any setting, so a result never outlives its config. Studies share equal trials."""
        settings = json.dumps(self.variant.model_dump(mode="json"), sort_keys=True)
        return f"{hashlib.sha256(settings.encode()).hexdigest()[:12]}-{self.seed}"


def trials(study: str) -> list[Trial]:
    config = resolve(f"study-{study}")[0]
    return [Trial(label, variant, seed) for seed in config.seeds for label, variant in config.variants.items()]


def read_results(path: Path = RESULTS) -> dict[str, Any]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {result["key"]: result for result in map(json.loads, lines)}

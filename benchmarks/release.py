"""The earlier release that speed is compared with, side by side."""

import compileall
import subprocess
from pathlib import Path

RELEASE = "5087cfc"
ROOT = Path(__file__).parents[1]


def trees(folder: Path) -> dict[str, Path]:
    """The release, unpacked into `folder` from the clone's history, and the present code."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    for tree in (folder, ROOT):  # As installing would.
        compileall.compile_dir(tree / "jaxplore", quiet=1)
    return {"release": folder, "now": ROOT}

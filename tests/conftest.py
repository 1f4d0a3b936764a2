import gc
import os
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import hypothesis
import pytest

# Most of a test's time is compiling. Every process of a test run, subprocesses included, shares one cache.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.2")
if metadata.version("jaxlib").startswith("0.10."):  # Its older code generator compiles three times as fast.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1")
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    _cache = tempfile.TemporaryDirectory()
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _cache.name
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
os.environ["WANDB_MODE"] = "offline"

gc.set_threshold(100_000)  # As the command line does. Tracing would spend a fifth of its time collecting garbage.

hypothesis.settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def _forget_compiled_programs():
    """Thousands of them would exhaust the process's memory maps. Until then, later files reuse them."""
    yield
    if sys.platform != "linux" or Path("/proc/self/maps").read_bytes().count(b"\n") > 30_000:
        import jax

        from jaxplore.system import compiling

        compiling._kept.clear()
        jax.clear_caches()


@pytest.fixture(params=["cpu", "default"])
def either_back_end(request, monkeypatch):
    """Runs what a CPU would, and then what an accelerator would."""
    import jax

    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *values, **ways: ways[request.param](*values))

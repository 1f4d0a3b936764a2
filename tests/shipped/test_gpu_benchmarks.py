import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PROGRAM = """HloModule example

%store (stack: f32[10,4], rows: f32[100,4], index: s32[]) -> f32[10,4] {
  %stack = f32[10,4]{1,0} parameter(0)
  %rows = f32[100,4]{1,0} parameter(1)
  %index = s32[] parameter(2)
  %row = f32[1,4]{1,0} dynamic-slice(%rows, %index, %index), dynamic_slice_sizes={1,4}
  ROOT %stored = f32[10,4]{1,0} dynamic-update-slice(%stack, %row, %index, %index)
}

%step (carry: (f32[10,4], f32[100,4], s32[])) -> (f32[10,4], f32[100,4], s32[]) {
  %carry = (f32[10,4]{1,0}, f32[100,4]{1,0}, s32[]) parameter(0)
  %a = f32[10,4]{1,0} get-tuple-element(%carry), index=0
  %b = f32[100,4]{1,0} get-tuple-element(%carry), index=1
  %c = s32[] get-tuple-element(%carry), index=2
  %begun = ((f32[10,4]{1,0}, f32[100,4]{1,0}, s32[]), f32[10,4]{1,0}) fusion-start(%a, %b, %c), calls=%store
  %ended = f32[10,4]{1,0} fusion-done(%begun)
  ROOT %next = (f32[10,4]{1,0}, f32[100,4]{1,0}, s32[]) tuple(%ended, %b, %c)
}

%refill (flags: pred[8]) -> pred[8] {
  %flags = pred[8]{0} parameter(0)
  ROOT %copied = pred[8]{0} copy(%flags)
}

%outer (inner: pred[8]) -> pred[8] {
  %inner = pred[8]{0} parameter(0)
  ROOT %open = pred[8]{0} while(%inner), condition=%test, body=%refill
}

ENTRY %main (start: (f32[10,4], f32[100,4], s32[]), marks: pred[8], x: bf16[2,3]) -> pred[8] {
  %start = (f32[10,4]{1,0}, f32[100,4]{1,0}, s32[]) parameter(0)
  %marks = pred[8]{0} parameter(1)
  %x = bf16[2,3]{1,0} parameter(2)
  %product = (bf16[2,2]{1,0}, s8[4096]{0}) custom-call(%x, %x), custom_call_target="__cublas$gemm"
  %loop = (f32[10,4]{1,0}, f32[100,4]{1,0}, s32[]) while(%start), condition=%test, body=%step, ACTING, TEN
  ROOT %loops = pred[8]{0} while(%marks), condition=%test, body=%outer, LEVELS, TEN
}
"""


def test_a_program_is_counted_as_by_hand(benchmark_module):
    text = PROGRAM.replace("TEN", 'backend_config={"known_trip_count":{"n":"10"}}')
    text = text.replace("ACTING", 'metadata={op_name="jit(f)/vmap(acting)/while"}')
    text = text.replace("LEVELS", 'metadata={op_name="jit(f)/levels/while"}')
    work = benchmark_module("kernels").Program(text).work()
    assert [(each.stage, each.launches, each.bytes, each.waits) for each in work] == [
        ("other", 1, 12 + 12 + 8, 0),
        ("acting", 10, 10 * (16 + 4 + 16), 0),  # A row is read, beside the index, and a row is written.
        ("levels", 0, 0, 10),
        ("levels", 10, 10 * (8 + 8), 0),
    ]


def test_every_case_has_been_compiled_for_a_gpu(benchmark_module):
    counts = benchmark_module("gpu_counts")
    results = json.loads(counts.RESULTS.read_text())
    for part in ("presets", "tasks"):
        assert [name for name in counts.cases(part) if "launches" not in results[part][name]] == []


@pytest.mark.exhaustive
@pytest.mark.skipif(not importlib.util.find_spec("jax_plugins"), reason="It needs JAX's CUDA plugin")
def test_an_update_compiles_for_an_h100_and_every_stage_is_found(benchmark_module):
    counts = benchmark_module("gpu_counts")
    found = counts.counted(counts.Case({"base": "accelerator", "bonus": "rnd"}))
    assert found["stages"].keys() == {*benchmark_module("kernels").STAGES, "other"}


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param(["numerics", "table4"], marks=pytest.mark.slow),
        pytest.param(["rates", "resume", "published"], marks=pytest.mark.exhaustive),
    ],
    ids=",".join,
)
def test_the_accelerator_benchmark_has_a_dry_run(parts):
    command = [sys.executable, ROOT / "benchmarks/accelerator.py", *parts, "--small", "--minutes", "60", "--out", "out"]
    subprocess.run(command, check=True)
    results = json.loads(Path("out").read_text())
    if "numerics" in parts:
        assert results["numerics"]["parity"]["steps"] > 2000 and results["numerics"]["parity"]["differences"] == 0
        assert results["table4"]["cold_command"]["seconds"] > 0
        scored = results["table4"]["returns"]["KeyCorridorS4R3"]
        assert max(scored["returns"]) < scored["published"] == 0.913
    else:
        assert results["rates"]["1_seed"]["frames_per_second"] > 0 and any(Path("runs").rglob("perfetto_trace.json.gz"))
        assert results["resume"]["resume"]["resume_is_exact"] and results["published"]["training"]["frames"] == 256


def test_a_part_that_runs_out_of_time_keeps_what_it_has_and_says_what_it_lacks():
    Path("out").write_text(json.dumps({"numerics": {"machine": {"devices": ["kept"]}}}))
    command = [sys.executable, ROOT / "benchmarks/accelerator.py", "numerics", "--minutes", "0", "--out", "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Unfinished or failed: numerics: parity." in done.stderr
    saved = json.loads(Path("out").read_text())["numerics"]
    assert saved == {"machine": {"devices": ["kept"]}, "parity": {"unfinished": "out of time"}}

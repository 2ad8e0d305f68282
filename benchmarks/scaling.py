"""`python -m benchmarks.scaling`: the data stages on the default collection and on ten times that."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.docs import publish
from taps3d_core.app.params import editor
from taps3d_core.app.project import init_project

STAGES = ["prepare", "render", "scan", "embed", "vocab", "retrieve", "caption"]
SIZES = 200, 2000  # objects in each of four categories


def run_stage(folder: Path, stage: str) -> tuple[float, float]:
    """Seconds, and the peak of the resident memory of the stage and its workers, in GB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", f"pipeline.{stage}"], cwd=folder, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{stage} failed")
    return time.perf_counter() - start, peak / 1e9


def main() -> None:
    rows = [["Stage", *(f"{unit}, {4 * size:,}" for unit in ("ms an object", "Peak GB") for size in SIZES)]]
    with TemporaryDirectory() as scratch:
        init_project(folder := Path(scratch))
        params, found = editor().load(folder / "params.yaml"), {}
        for size in (2, *SIZES):  # the first compiles the kernels
            params["prepare"]["per_category"] = size
            editor().dump(params, folder / "params.yaml")
            found[size] = {stage: run_stage(folder, stage) for stage in STAGES}
    for stage in STAGES:
        times = [f"{1000 * found[size][stage][0] / (4 * size):.1f}" for size in SIZES]
        rows.append([f"`{stage}`", *times, *(f"{found[size][stage][1]:.2f}" for size in SIZES)])
    publish("scaling", rows)


if __name__ == "__main__":
    main()

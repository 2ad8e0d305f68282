"""What every stage script shares: its params, its memory of an interrupted run, and how it ends."""

import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from taps3d_core.runtime.config import Config, parsed, validated
from taps3d_core.runtime.errors import plain_errors
from taps3d_core.runtime.files import Memo, write_json
from taps3d_core.runtime.memory import keep_freed_memory
from taps3d_core.runtime.seeds import stable_hash

TIMINGS = Path("reports/timings.json")  # outside DVC's outputs, which are deterministic
WORK = Path("data/.work")  # likewise, since DVC deletes a stage's outputs before it runs
WRITES = os.environ.get("RANK", "0") == "0" or "WORLD_SIZE" not in os.environ  # under torchrun, the first process


def read_yaml(name: str = "params.yaml") -> dict:
    return parsed(Path(name), name)


def params[C: Config](section: str, kind: type[C]) -> C:
    return validated(kind, read_yaml().get(section), section)


@contextmanager
def resuming(by_object: Path | None = None) -> Iterator[Memo]:
    """The memo of this stage for exactly the code, params and data that DVC hashes. It is deleted on success.

    Args:
        by_object: an input that the stage remembers object by object. The memo then outlives it and the run.
    """
    if not (name := os.environ.get("DVC_STAGE")):
        yield Memo(writes=WRITES)
        return
    with import_module("dvc.repo").Repo() as repo:
        [stage] = repo.stage.collect(name)
        inputs = [(dep.def_path, dep.get_hash().value) for dep in stage.deps if Path(dep.def_path) != by_object]
    folder = WORK / stage.name / f"{stable_hash(json.dumps(inputs, sort_keys=True)):016x}"
    if not WRITES:
        yield Memo(folder, writes=False)
        return
    for stale in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(stale)
    folder.mkdir(parents=True, exist_ok=True)
    yield Memo(folder)
    if by_object is None:
        shutil.rmtree(folder.parent)


def run(main: Callable[[], None], torchrun: bool = False) -> None:
    """Run a stage and record its seconds. Bad input ends it with a message rather than a traceback.

    Args:
        torchrun: whether the stage starts again under torchrun when `TAPS3D_TORCHRUN` holds its options.
    """
    if torchrun and (options := os.environ.get("TAPS3D_TORCHRUN")) and "WORLD_SIZE" not in os.environ:
        launcher = [sys.executable, "-m", "torch.distributed.run", *shlex.split(options)]
        os.execv(sys.executable, [*launcher, "-m", f"pipeline.{Path(sys.argv[0]).stem}"])
    keep_freed_memory()
    start = time.perf_counter()
    TIMINGS.parent.mkdir(exist_ok=True)
    with plain_errors():
        main()
    timings = json.loads(TIMINGS.read_bytes()) if TIMINGS.exists() else {}
    timings[os.environ.get("DVC_STAGE", Path(sys.argv[0]).stem)] = round(time.perf_counter() - start, 1)
    if WRITES:
        write_json(TIMINGS, timings)

"""What every stage script shares: its params, its memory of an interrupted run, and how it ends."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvc.repo import Repo
from ruamel.yaml import YAML, YAMLError

from taps3d_core.config import C, validated
from taps3d_core.files import NO_MEMO, Memo, write_whole
from taps3d_core.seeds import stable_hash

TIMINGS = Path("reports/timings.json")  # outside DVC's outputs, which are deterministic
WORK = Path("data/.work")  # likewise, since DVC deletes a stage's outputs before it runs


def read_yaml(name: str = "params.yaml") -> Any:
    """A params file, read as DVC reads it (YAML 1.2)."""
    try:
        return YAML(typ="safe").load(Path(name))
    except YAMLError as error:
        raise ValueError(f"{name} is not valid YAML: {error}") from error


def params(section: str, kind: type[C]) -> C:
    return validated(kind, read_yaml().get(section), section)


@contextmanager
def resuming(by_object: Path | None = None) -> Iterator[Memo]:
    """The memo of this stage for exactly the code, params and data that DVC hashes. It is deleted on success.

    Args:
        by_object: an input that the stage remembers object by object. The memo then outlives it and the run.
    """
    if not (name := os.environ.get("DVC_STAGE")):
        yield NO_MEMO
        return
    with Repo() as repo:
        [stage] = repo.stage.collect(name)
        inputs = [(dep.def_path, dep.get_hash().value) for dep in stage.deps if Path(dep.def_path) != by_object]
    folder = WORK / stage.name / f"{stable_hash(json.dumps(inputs, sort_keys=True)):016x}"
    for stale in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(stale)
    folder.mkdir(parents=True, exist_ok=True)
    yield Memo(folder)
    if by_object is None:
        shutil.rmtree(folder.parent)


def run(main: Callable[[], None]) -> None:
    """Run a stage and record its seconds. Bad input ends it with a message rather than a traceback."""
    start = time.perf_counter()
    TIMINGS.parent.mkdir(exist_ok=True)
    try:
        main()
    except (ValueError, OSError) as error:
        if sys.flags.dev_mode:  # PYTHONDEVMODE=1
            raise
        sys.exit(f"error: {error}")
    timings = json.loads(TIMINGS.read_bytes()) if TIMINGS.exists() else {}
    timings[os.environ.get("DVC_STAGE", Path(sys.argv[0]).stem)] = round(time.perf_counter() - start, 1)
    write_whole(TIMINGS, json.dumps(timings, indent=2).encode())

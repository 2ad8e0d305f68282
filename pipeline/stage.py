"""What every stage script shares: its params, and how it ends."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from ruamel.yaml import YAML

from taps3d_core.config import Config

C = TypeVar("C", bound=Config)
TIMINGS = Path("reports/timings.json")  # outside DVC's outputs, which are deterministic


def params(section: str, kind: type[C]) -> C:
    """One section of params.yaml, read as DVC reads it (YAML 1.2)."""
    try:
        return kind.model_validate(YAML(typ="safe").load(Path("params.yaml")).get(section))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, [section, *fault['loc']]))}: {fault['msg']}" for fault in error.errors())
        raise ValueError("params.yaml: " + "; ".join(faults)) from error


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
    TIMINGS.write_text(json.dumps(timings | {Path(sys.argv[0]).stem: round(time.perf_counter() - start, 1)}, indent=2))

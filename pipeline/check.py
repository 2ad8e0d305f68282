"""Check all the params, and the files and weights that they name, before any heavy work."""

from pathlib import Path

from pipeline.stage import read_yaml, run
from taps3d_core.app.checks import Params, check
from taps3d_core.runtime.config import validated
from taps3d_core.runtime.files import write_whole


def main() -> None:
    check(validated(Params, read_yaml()))
    write_whole(Path("data/checked"), b"`prepare` depends on this file, so that `check` runs first.\n")


if __name__ == "__main__":
    run(main)

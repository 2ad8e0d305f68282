"""Check all the params, and the files and weights that they name, before any heavy work."""

from pathlib import Path

from pipeline.stage import read_yaml, run
from taps3d_core.app.checks import Params, check
from taps3d_core.runtime.config import validated
from taps3d_core.runtime.files import behind_link, write_whole
from taps3d_core.sources.watch import obstacle


def main() -> None:
    check(params := validated(Params, read_yaml()))
    if behind_link(source := Path(params.prepare.source)) == source and (cause := obstacle(source)):
        print(f"warning: DVC can miss changes to the source, since {cause}. `taps3d upgrade` sets a stage to watch it.")
    write_whole(Path("data/checked"), b"`prepare` depends on this file, so that `check` runs first.\n")


if __name__ == "__main__":
    run(main)

"""Fingerprint a source that DVC cannot hash. Only a project with such a source has this stage, in watched/dvc.yaml."""

from pathlib import Path

from pipeline.stage import run
from taps3d_core.runtime.files import behind_link, write_whole
from taps3d_core.sources.watch import fingerprint


def main() -> None:
    write_whole(Path("watched/fingerprint"), fingerprint(behind_link(Path("watched"))).encode())


if __name__ == "__main__":
    run(main)

"""Measure every object: distances to its surface, its colours and its regions."""

from functools import partial
from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.parallel import map_shards
from taps3d_core.training.targets import ScanConfig, scan_record


def main() -> None:
    work = partial(scan_record, config=params("scan", ScanConfig))
    map_shards(work, Path("data/meshes"), Path("data/scans"), "scan")


if __name__ == "__main__":
    run(main)

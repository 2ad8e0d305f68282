"""Measure every object: distances to its surface, its colours and its regions."""

from functools import partial
from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.runtime.parallel import map_shards
from taps3d_core.scan.targets import ScanConfig, scan_record


def main() -> None:
    work = partial(scan_record, config=params("scan", ScanConfig))
    with resuming(meshes := Path("data/meshes")) as memo:
        map_shards(work, meshes, Path("data/scans"), memo, "scan")


if __name__ == "__main__":
    run(main)

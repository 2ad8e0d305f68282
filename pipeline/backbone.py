"""Train the unconditional generator on the train split, or import a published one."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.backbone.fitting import BackboneConfig, make_backbone
from taps3d_core.optim.shared_batch import process_group
from taps3d_core.optim.trainer import write_curve
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import Shards, read_table, write_table
from taps3d_core.sources.splits import require_enough


def main() -> None:
    config = params("backbone", BackboneConfig)
    objects = read_table(Path("data/objects.parquet"))
    require_enough(objects)
    with resuming() as memo:
        with process_group():
            backbone = make_backbone(objects, Shards(Path("data/scans")), config, default_device(), memo)
        if memo.writes:
            backbone.model.save(Path("data/backbone"))
            write_table(backbone.shapes, Path("data/codes.parquet"))
            write_curve(backbone.curve, Path("reports/backbone.csv"))


if __name__ == "__main__":
    run(main, torchrun=True)

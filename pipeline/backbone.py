"""Train the unconditional generator on the train split, or import a published one."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.device import default_device
from taps3d_core.sources.splits import require_enough
from taps3d_core.tables import Shards, read_table, write_table
from taps3d_core.training.backbone import BackboneConfig, make_backbone
from taps3d_core.training.optimization import write_curve
from taps3d_core.training.team import process_group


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

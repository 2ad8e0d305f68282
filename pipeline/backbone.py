"""Train the unconditional generator on the train split, or import a published one."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.device import default_device
from taps3d_core.sources.splits import require_enough
from taps3d_core.tables import Shards, read_table, write_table
from taps3d_core.training.backbone import BackboneConfig, make_backbone
from taps3d_core.training.optimization import smoothed


def main() -> None:
    config = params("backbone", BackboneConfig)
    objects = read_table(Path("data/objects.parquet"))
    require_enough(objects)
    with resuming() as memo:
        backbone = make_backbone(objects, Shards(Path("data/scans")), config, default_device(), memo)
        backbone.model.save(Path("data/backbone"))
        write_table(backbone.shapes, Path("data/codes.parquet"))
        smoothed(backbone.curve).to_csv(Path("reports/backbone.csv"), index=False)


if __name__ == "__main__":
    run(main)

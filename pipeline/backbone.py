"""Train the unconditional generator on the train split."""

from taps3d_core.training.backbone import BackboneConfig
from pathlib import Path
from taps3d_core.tables import Shards
from taps3d_core.device import default_device
from pipeline.stage import params
from taps3d_core.tables import read_table
from pipeline.stage import run
from taps3d_core.training.optimization import smoothed
from taps3d_core.training.backbone import train_backbone
from taps3d_core.tables import write_table


def main() -> None:
    config = params("backbone", BackboneConfig)
    objects = read_table(Path("data/objects.parquet"))
    backbone = train_backbone(objects, Shards(Path("data/scans")), config, default_device())
    backbone.model.save(Path("data/backbone"))
    write_table(backbone.shapes, Path("data/codes.parquet"))
    smoothed(backbone.curve).to_csv(Path("reports/backbone.csv"), index=False)


if __name__ == "__main__":
    run(main)

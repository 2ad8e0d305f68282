"""Train the unconditional generator on the train split."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.device import default_device
from taps3d_core.tables import Shards, read_table, write_table
from taps3d_core.training.backbone import BackboneConfig, train_backbone
from taps3d_core.training.optimization import smoothed


def main() -> None:
    config = params("backbone", BackboneConfig)
    objects = read_table(Path("data/objects.parquet"))
    backbone = train_backbone(objects, Shards(Path("data/scans")), config, default_device())
    backbone.model.save(Path("data/backbone"))
    write_table(backbone.shapes, Path("data/codes.parquet"))
    smoothed(backbone.curve).to_csv(Path("reports/backbone.csv"), index=False)


if __name__ == "__main__":
    run(main)

"""Train the text mappers on the frozen backbone."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.device import default_device
from taps3d_core.models.store import Model
from taps3d_core.tables import Shards, read_table
from taps3d_core.text.clip import Clip, ClipConfig
from taps3d_core.training.optimization import smoothed
from taps3d_core.training.text_model import TrainConfig, train_model


def main() -> None:
    config = params("train", TrainConfig)
    with resuming() as memo:
        trained = train_model(
            Model.load(Path("data/backbone"), default_device()),
            read_table(Path("data/codes.parquet")),
            read_table(Path("data/captions.parquet")),
            read_table(Path("data/vocab.parquet")),
            Shards(Path("data/scans")),
            Shards(Path("data/views")),
            Clip(params("clip", ClipConfig), default_device()),
            config,
            memo,
        )
        trained.model.save(Path("data/model"))
        trained.warm.save(Path("data/warm_start"))
        smoothed(trained.warm_curve).to_csv(Path("reports/warm_start.csv"), index=False)
        smoothed(trained.align_curve).to_csv(Path("reports/train.csv"), index=False)


if __name__ == "__main__":
    run(main)

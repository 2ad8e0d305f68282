"""Train the text mappers on the frozen backbone."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.captions.ranking import CaptionConfig
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.text_model import TrainConfig, TrainingData, train_model
from taps3d_core.models.store import Model
from taps3d_core.optim.shared_batch import process_group
from taps3d_core.optim.trainer import write_curve
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import Shards, read_table


def main() -> None:
    config = params("train", TrainConfig)
    data = TrainingData(
        read_table(Path("data/codes.parquet")),
        read_table(Path("data/captions.parquet")),
        read_table(Path("data/vocab.parquet")),
        Shards(Path("data/views")),
        params("caption", CaptionConfig).parts,
    )
    backbone = Model.load(Path("data/backbone"), default_device())
    with resuming() as memo:
        with process_group():
            trained = train_model(backbone, data, Clip(params("clip", ClipConfig), default_device()), config, memo)
        if memo.writes:
            trained.model.save(Path("data/model"))
            trained.warm.save(Path("data/warm_start"))
            write_curve(trained.warm_curve, Path("reports/warm_start.csv"))
            write_curve(trained.align_curve, Path("reports/train.csv"))


if __name__ == "__main__":
    run(main, torchrun=True)

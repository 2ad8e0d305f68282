"""Template each object's words into captions, and keep the best."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.captions.ranking import CaptionConfig, rerank
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import read_table, write_table


def main() -> None:
    config = params("caption", CaptionConfig)
    clip = Clip(params("clip", ClipConfig), default_device())
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    write_table(rerank(clip, objects, read_table(Path("data/words.parquet")), config), Path("data/captions.parquet"))


if __name__ == "__main__":
    run(main)

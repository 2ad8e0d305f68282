"""Embed every object's views with CLIP."""

from taps3d_core.text.clip import Clip
from taps3d_core.text.clip import ClipConfig
from taps3d_core.text.embedding import EmbedConfig
from pathlib import Path
from taps3d_core.tables import Shards
from taps3d_core.device import default_device
from taps3d_core.text.embedding import embed_objects
from pipeline.stage import params
from pipeline.stage import run
from taps3d_core.tables import write_table


def main() -> None:
    config = params("embed", EmbedConfig)
    clip = Clip(params("clip", ClipConfig), default_device())
    write_table(embed_objects(clip, Shards(Path("data/views")), config), Path("data/embeddings.parquet"))


if __name__ == "__main__":
    run(main)

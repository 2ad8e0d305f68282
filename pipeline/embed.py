"""Embed every object's views."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.clip.embedding import EmbedConfig, embed_objects
from taps3d_core.clip.files import ClipConfig
from taps3d_core.runtime.tables import write_table


def main() -> None:
    config = params("embed", EmbedConfig)
    clip = params("clip", ClipConfig)
    with resuming(views := Path("data/views")) as memo:
        write_table(embed_objects(clip, views, config, memo), Path("data/embeddings.parquet"))


if __name__ == "__main__":
    run(main)

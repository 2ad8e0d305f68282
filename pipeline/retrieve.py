"""Retrieve each object's top nouns and adjectives."""

from taps3d_core.text.clip import Clip
from taps3d_core.text.clip import ClipConfig
from pathlib import Path
from taps3d_core.text.retrieval import RetrieveConfig
from taps3d_core.tables import Shards
from taps3d_core.device import default_device
from pipeline.stage import params
from taps3d_core.tables import read_table
from taps3d_core.text.retrieval import retrieve_words
from pipeline.stage import run
from taps3d_core.tables import write_table


def main() -> None:
    config = params("retrieve", RetrieveConfig)
    clip = Clip(params("clip", ClipConfig), default_device())
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    objects = objects.merge(Shards(Path("data/scans")).table("palette", "outline"))
    words = retrieve_words(clip, objects, read_table(Path("data/vocab.parquet")), config)
    write_table(words, Path("data/words.parquet"))


if __name__ == "__main__":
    run(main)

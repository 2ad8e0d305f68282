"""Retrieve each object's top nouns and adjectives."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.captions.retrieval import RetrieveConfig, retrieve_words
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import Shards, read_table, write_table


def main() -> None:
    config = params("retrieve", RetrieveConfig)
    clip = Clip(params("clip", ClipConfig), default_device())
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    objects = objects.merge(Shards(Path("data/scans")).table("palette", "outline"))
    words = retrieve_words(clip, objects, read_table(Path("data/vocab.parquet")), config)
    write_table(words, Path("data/words.parquet"))


if __name__ == "__main__":
    run(main)

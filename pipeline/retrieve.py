"""Retrieve each object's top nouns and adjectives."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.captions.measures import measured
from taps3d_core.captions.retrieval import RetrieveConfig, retrieve_words
from taps3d_core.clip.embedding import EmbedConfig, caption_model
from taps3d_core.clip.files import ClipConfig
from taps3d_core.runtime.tables import read_table, write_table


def main() -> None:
    config = params("retrieve", RetrieveConfig)
    recipe = params("embed", EmbedConfig).recipe
    model = caption_model(recipe, params("clip", ClipConfig))
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    with resuming(meshes := Path("data/meshes")) as memo:
        objects = measured(objects, meshes, recipe, memo)
    words = retrieve_words(model, objects, read_table(Path("data/vocab.parquet")), config)
    write_table(words, Path("data/words.parquet"))


if __name__ == "__main__":
    run(main)

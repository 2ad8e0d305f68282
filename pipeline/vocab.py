"""Choose the nouns and adjectives that captions may use."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.captions.vocabulary import VocabConfig, build_vocabulary
from taps3d_core.clip.embedding import EmbedConfig, caption_model
from taps3d_core.clip.files import ClipConfig
from taps3d_core.runtime.tables import read_table, write_table


def main() -> None:
    config = params("vocab", VocabConfig)
    model = caption_model(params("embed", EmbedConfig).recipe, params("clip", ClipConfig))
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    taxonomy = read_table(Path("data/taxonomy.parquet"))
    write_table(build_vocabulary(model, objects, taxonomy, config), Path("data/vocab.parquet"))


if __name__ == "__main__":
    run(main)

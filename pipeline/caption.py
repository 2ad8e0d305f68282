"""Template each object's words into captions, and keep the best."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.captions.ranking import CaptionConfig, rerank
from taps3d_core.clip.embedding import EmbedConfig, caption_model
from taps3d_core.clip.files import ClipConfig
from taps3d_core.reports.captions import caption_page
from taps3d_core.runtime.files import write_whole
from taps3d_core.runtime.tables import Shards, read_table, write_table


def main() -> None:
    config = params("caption", CaptionConfig)
    model = caption_model(params("embed", EmbedConfig).recipe, params("clip", ClipConfig))
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    vocabulary, words = read_table(Path("data/vocab.parquet")), read_table(Path("data/words.parquet"))
    write_table(captions := rerank(model, objects, vocabulary, words, config), Path("data/captions.parquet"))
    write_whole(page := Path("reports/captions.html"), caption_page(captions, Shards(Path("data/views"))))
    print(f"The model will learn what the captions say: look at them in {page}")


if __name__ == "__main__":
    run(main)

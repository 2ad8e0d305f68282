"""Choose the nouns and adjectives that captions may use."""

from taps3d_core.text.clip import Clip
from taps3d_core.text.clip import ClipConfig
from pathlib import Path
from taps3d_core.text.vocabulary import VocabConfig
from taps3d_core.text.vocabulary import build_vocabulary
from taps3d_core.device import default_device
from pipeline.stage import params
from taps3d_core.tables import read_table
from pipeline.stage import run
from taps3d_core.tables import write_table


def main() -> None:
    config = params("vocab", VocabConfig)
    clip = Clip(params("clip", ClipConfig), default_device())
    objects = read_table(Path("data/objects.parquet")).merge(read_table(Path("data/embeddings.parquet")))
    write_table(build_vocabulary(clip, objects, config), Path("data/vocab.parquet"))


if __name__ == "__main__":
    run(main)

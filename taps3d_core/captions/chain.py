"""From views and meshes to captions (Sec. 3.3). The stages from `embed` to `caption` take a step each."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from taps3d_core.captions.measures import measured
from taps3d_core.captions.ranking import CaptionConfig, rerank
from taps3d_core.captions.retrieval import RetrieveConfig, retrieve_words
from taps3d_core.captions.vocabulary import VocabConfig, build_vocabulary
from taps3d_core.clip.embedding import EmbedConfig, caption_model, embed_objects
from taps3d_core.clip.files import ClipConfig
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import NO_MEMO


class ChainConfig(Config):
    clip: ClipConfig
    embed: EmbedConfig
    vocab: VocabConfig
    retrieve: RetrieveConfig
    caption: CaptionConfig


class Captioned(NamedTuple):
    vocabulary: pd.DataFrame
    captions: pd.DataFrame


def caption_objects(
    objects: pd.DataFrame, taxonomy: pd.DataFrame, meshes: Path, views: Path, config: ChainConfig
) -> Captioned:
    """Every step in one go."""
    objects = objects.merge(embed_objects(config.clip, views, config.embed, NO_MEMO))
    model = caption_model(config.embed.recipe, config.clip)
    vocabulary = build_vocabulary(model, objects, taxonomy, config.vocab)
    words = retrieve_words(model, measured(objects, meshes, config.embed.recipe, NO_MEMO), vocabulary, config.retrieve)
    return Captioned(vocabulary, rerank(model, objects, vocabulary, words, config.caption))

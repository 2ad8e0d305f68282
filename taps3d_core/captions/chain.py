"""From embedded objects to their captions (Sec. 3.3). The `vocab`, `retrieve` and `caption` stages take a step each."""

from typing import NamedTuple

import pandas as pd

from taps3d_core.captions.ranking import CaptionConfig, rerank
from taps3d_core.captions.retrieval import RetrieveConfig, retrieve_words
from taps3d_core.captions.vocabulary import VocabConfig, build_vocabulary
from taps3d_core.clip.model import Clip
from taps3d_core.runtime.config import Config


class ChainConfig(Config):
    vocab: VocabConfig
    retrieve: RetrieveConfig
    caption: CaptionConfig


class Captioned(NamedTuple):
    vocabulary: pd.DataFrame
    captions: pd.DataFrame


def caption_objects(clip: Clip, objects: pd.DataFrame, taxonomy: pd.DataFrame, config: ChainConfig) -> Captioned:
    """Every step in one go, for objects with their `embedding`, `palette` [2, 4] and `outline`."""
    vocabulary = build_vocabulary(clip, objects, taxonomy, config.vocab)
    words = retrieve_words(clip, objects, vocabulary, config.retrieve)
    return Captioned(vocabulary, rerank(clip, objects, words, config.caption))

"""From views and retrieved words to ranked captions, by the paper's recipe."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from benchmarks import inputs, plain
from benchmarks.timing import SEED, Row
from pipeline.stage import params
from taps3d_core.captions.paper import sentences
from taps3d_core.captions.ranking import CaptionConfig, rerank
from taps3d_core.captions.retrieval import RetrieveConfig, retrieve_words
from taps3d_core.captions.vocabulary import VocabConfig, build_vocabulary
from taps3d_core.clip.embedding import close_up, embed_views
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.render.backgrounds import composite, premultiplied
from taps3d_core.render.camera import random_cameras
from taps3d_core.render.views import render_views
from taps3d_core.runtime.device import fast_dtype, side_by_side

OBJECTS, VIEWS, CPU = 48, 4, torch.device("cpu")


def captions(_: Path) -> Iterator[Row]:
    meshes, rng = inputs.meshes(OBJECTS), np.random.default_rng(SEED)
    views = [render_views(mesh, random_cameras(VIEWS, rng), 224) for mesh in meshes.values()]
    objects = pd.DataFrame(
        {"object_id": list(meshes), "category": [name.split("-")[0] for name in meshes], "split": "train"}
    )
    config = params("caption", CaptionConfig).model_copy(update={"corrections": None})

    def embedded(clip: Clip) -> pd.DataFrame:
        found = side_by_side(lambda own: F.normalize(embed_views(clip, own).mean(0), dim=0), [(own,) for own in views])
        return objects.assign(embedding=[embedding.numpy() for embedding in found])

    clips = {dtype: Clip(params("clip", ClipConfig), CPU, dtype) for dtype in (fast_dtype(CPU), torch.float32)}
    retrieve = params("retrieve", RetrieveConfig).model_copy(update={"labels": None})
    taxonomy = pd.DataFrame(columns=["category", "noun"])
    vocabulary = build_vocabulary(clips[torch.float32], objects, taxonomy, params("vocab", VocabConfig))
    for clip in clips.values():  # which warms each up
        words = retrieve_words(clip, embedded(clip), vocabulary, retrieve)

    network, theirs, count, start = plain.clip(CPU), {}, 0, time.perf_counter()
    for item, own in zip(objects.itertuples(), views, strict=True):
        image = plain.embed_images(network, composite(premultiplied(np.stack([close_up(view, 224) for view in own]))))
        texts = [found.caption for found in sentences(words[words.object_id == item.object_id])]
        order = (plain.embed_texts(network, texts) @ image.mean(0)).argsort(descending=True)
        theirs[item.object_id], count = [texts[index] for index in order[: config.per_object]], count + len(texts)
    baseline = (time.perf_counter() - start) / OBJECTS

    for dtype, clip in clips.items():
        start = time.perf_counter()
        table = rerank(clip, embedded(clip), vocabulary, words, config)
        seconds = (time.perf_counter() - start) / OBJECTS
        ranked = table.groupby("object_id").caption.agg(list)
        same, best = (sum(ranked[name][:top] == theirs[name][:top] for name in meshes) for top in (None, 1))
        yield Row(
            f"Captioning an object ({VIEWS} views, {count / OBJECTS:.0f} candidates), {str(dtype)[6:]}",
            seconds,
            "open_clip, float32, 77 tokens",
            baseline,
            "10x" if dtype == torch.float32 else "30x",
            f"Of {OBJECTS}, {same} have the same ranking and {best} the same best",
        )

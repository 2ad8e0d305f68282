"""Inception features and R-Precision hits of real and generated shapes."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from PIL import Image
from tqdm import tqdm

from taps3d_core.metrics.judges import VIEW_SIZE
from taps3d_core.metrics.r_precision import hits
from taps3d_core.render.views import stored_views
from taps3d_core.seeds import rng_for
from taps3d_core.tables import Shards
from taps3d_core.text.clip import BATCH, Clip
from taps3d_core.text.embedding import embed_views
from taps3d_core.text.phrases import held_out_rows

VIEWS = {"real": 6}  # of each shape, for FID; the others give two


def view_features(
    table: pd.DataFrame,
    samples: Shards,
    views: Shards,
    network: Callable[[np.ndarray], np.ndarray],
    most: int,
    label: str,
) -> pd.Series:
    """The network's features [V, D] for up to `most` views of each shape."""
    features: list[np.ndarray] = []
    for start in tqdm(range(0, len(table), step := BATCH // min(most, 2)), label, unit="batch", mininterval=1):
        batch = []
        for name, variant in table[["id", "variant"]][start : start + step].itertuples(index=False):
            record = (views if variant in ("train", "real") else samples)[name]
            batch.append(stored_views(record, range(min(VIEWS.get(variant, 2), len(record["cameras"]), most))))
        batch = [np.stack([_resized(view) for view in shape]) for shape in batch]
        features += np.split(network(np.concatenate(batch)), np.cumsum([len(shape) for shape in batch])[:-1])
    return pd.Series(features, table.index)


def _resized(view: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(view).resize((VIEW_SIZE, VIEW_SIZE)))


def unseen_captions(captions: pd.DataFrame, category: str) -> pd.Index:
    """A category's distinct captions that training never sees: the rivals of R-Precision."""
    own = captions[captions.category == category]
    return pd.Index(own.caption[held_out_rows(own)].unique())


def retrieval_hits(
    table: pd.DataFrame, samples: Shards, views: Shards, captions: pd.DataFrame, scorer: Clip, seed: int
) -> pd.Series:
    """Whether a view of each shape retrieves its `prompt` from among the other unseen captions of its category."""
    with torch.no_grad():
        images = view_features(
            table, samples, views, lambda batch: embed_views(scorer, batch).cpu().numpy(), 1, "R-Precision"
        )
    found = []
    for category, rows in table.groupby("category"):
        pool = unseen_captions(captions, str(category))
        texts = scorer.texts(list(pool)).cpu().numpy()
        for _, group in rows.groupby("variant"):  # the same rivals for each variant
            own = pool.get_indexer(pd.Index(group.prompt))
            found.append(
                pd.Series(
                    hits(np.concatenate(list(images[group.index])), texts, own, rng_for(seed, category)), group.index
                )
            )
    return pd.concat(found)

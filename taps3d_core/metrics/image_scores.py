"""Inception features and R-Precision hits of real and generated shapes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

from taps3d_core.captions.phrases import held_out_rows
from taps3d_core.clip.embedding import embed_views
from taps3d_core.clip.model import Clip
from taps3d_core.metrics.geometry_scores import REAL
from taps3d_core.metrics.r_precision import RIVALS, hits
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards

SHAPES = 8  # a job
PIXELS = 2**21  # the most that a job holds at a time, unless one picture has more


class Pictures:
    """The views of real and generated shapes, all at the size of the generated ones."""

    def __init__(self, samples: Shards, views: Shards, memo: Memo) -> None:
        self.samples, self.views, self.memo = samples, views, memo
        if (example := next((record for record in samples.values() if "cameras" in record), None)) is None:
            raise ValueError("every sample is an empty shape: train for longer")
        self.count, self.size = len(example["cameras"]), stored_views(example, [0]).shape[1]

    def features(self, table: pd.DataFrame, network: Callable[[np.ndarray], Tensor], label: str) -> pd.Series:
        """The network's features [V, D] for the first `views` of each shape with an `id` and a `variant`."""

        @torch.no_grad()
        def batch(rows: pd.DataFrame) -> Arrays:
            shapes = [self._first(*row) for row in rows[["id", "variant", "views"]].itertuples(index=False)]
            views, names, found = chain(*shapes), list[str](), []
            while some := list(islice(views, max(PIXELS // self.size**2, 1))):
                names += [name for name, _ in some]
                found.append(network(np.stack([view for _, view in some])).cpu().numpy())
            return {name: np.concatenate(found)[np.array(names) == name] for name in rows.id}

        jobs = [
            ((label, start), partial(batch, table[start : start + SHAPES])) for start in range(0, len(table), SHAPES)
        ]
        found = {name: x for part in side_by_side(self.memo, jobs, label) for name, x in part.items()}
        return pd.Series([found[name] for name in table.id], table.index, object)

    def _first(self, name: str, variant: str, count: int) -> Iterator[tuple[str, np.ndarray]]:
        record = (self.views if variant in REAL else self.samples)[name]
        for index in range(min(count, len(record["cameras"]))):
            yield name, np.asarray(Image.fromarray(stored_views(record, [index])[0]).resize((self.size, self.size)))


def unseen_captions(captions: pd.DataFrame, category: str) -> pd.Index:
    """A category's distinct captions that training never sees: the rivals of R-Precision."""
    own = captions[captions.category == category]
    return pd.Index(own.caption[held_out_rows(own)].unique())


def retrieval_hits(
    table: pd.DataFrame, pictures: Pictures, captions: pd.DataFrame, scorer: Clip, seed: int
) -> pd.Series:
    """Whether a view of each shape retrieves its `prompt` from among the other unseen captions of its category."""
    images = pictures.features(table.assign(views=1), partial(embed_views, scorer), "R-Precision")
    found = []
    for category, rows in table.groupby("category"):
        asked = pd.Index(rows.prompt.unique())
        others = unseen_captions(captions, str(category)).difference(asked)
        pool = asked.append(others[rng_for(seed, category).permutation(len(others))[: RIVALS + 1]])
        texts = scorer.texts(list(pool)).cpu().numpy()
        for _, group in rows.groupby("variant"):  # the same rivals for each variant
            own, features = pool.get_indexer(pd.Index(group.prompt)), np.concatenate(list(images[group.index]))
            found.append(pd.Series(hits(features, texts, own, rng_for(seed, category)), group.index))
    return pd.concat(found) if found else pd.Series(dtype=bool)

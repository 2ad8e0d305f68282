"""Each object's look, as one CLIP embedding."""

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import PositiveInt
from torch.nn import functional as F
from tqdm import tqdm

from taps3d_core.config import Config
from taps3d_core.render.backgrounds import composite, premultiplied
from taps3d_core.render.views import stored_views
from taps3d_core.tables import Shards
from taps3d_core.text.clip import BATCH, Clip


class EmbedConfig(Config):
    views: PositiveInt


def close_up(view: np.ndarray, size: int) -> np.ndarray:
    """The square around the object in an RGBA view, at `size` pixels. CLIP sees little in a small object."""
    image = Image.fromarray(view)
    left, top, right, bottom = image.getbbox() or (0, 0, *image.size)
    x, y, half = (left + right) // 2, (top + bottom) // 2, int(0.54 * max(right - left, bottom - top)) + 1
    return np.asarray(image.crop((x - half, y - half, x + half, y + half)).resize((size, size)))


def embed_views(clip: Clip, views: np.ndarray) -> torch.Tensor:
    """Embeddings [N, D] of close-ups of RGBA views [N, H, W, 4]."""
    return clip.images(composite(premultiplied(np.stack([close_up(view, clip.size) for view in views]))))


def embed_objects(clip: Clip, views: Shards, config: EmbedConfig) -> pd.DataFrame:
    """`object_id` and `embedding`: the normalised mean over the object's first views."""
    ids, rows, step = list(views), [], max(BATCH // config.views, 1)
    for start in tqdm(range(0, len(ids), step), "embed", unit="batch", mininterval=1):
        records = [views[object_id] for object_id in ids[start : start + step]]
        count = min(config.views, len(records[0]["cameras"]))
        embeddings = embed_views(clip, np.concatenate([stored_views(record, range(count)) for record in records]))
        rows += list(F.normalize(embeddings.unflatten(0, (-1, count)).mean(1)).cpu().numpy())
    return pd.DataFrame({"object_id": ids, "embedding": rows})

"""Each object's look, as one embedding."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import Field, PositiveInt
from scipy.optimize import linear_sum_assignment
from torch.nn import functional as F

from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.clip.siglip import Siglip, shared_siglip
from taps3d_core.render.backgrounds import composite, premultiplied
from taps3d_core.render.camera import from_front
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import default_device, threads_each
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.parallel import map_shards


class EmbedConfig(Config):
    recipe: Literal["checked", "paper"]
    views: PositiveInt
    arc: float = Field(gt=0, le=360)


def close_up(view: np.ndarray, size: int) -> np.ndarray:
    """The square around the object in an RGBA view, at `size` pixels. CLIP sees little in a small object."""
    image = Image.fromarray(view)
    left, top, right, bottom = image.getbbox() or (0, 0, *image.size)
    x, y, half = (left + right) // 2, (top + bottom) // 2, int(0.54 * max(right - left, bottom - top)) + 1
    return np.asarray(image.crop((x - half, y - half, x + half, y + half)).resize((size, size)))


def embed_views(clip: Clip | Siglip, views: np.ndarray) -> torch.Tensor:
    """Embeddings [N, D] of close-ups of RGBA views [N, H, W, 4]."""
    return clip.images(composite(premultiplied(np.stack([close_up(view, clip.size) for view in views]))))


@lru_cache(maxsize=1)
def shared_clip(config: ClipConfig) -> Clip:
    """One model for all the jobs of a process."""
    return Clip(config, default_device())


def caption_model(recipe: str, clip: ClipConfig) -> Clip | Siglip:
    """The paper's recipe has CLIP, and ours has SigLIP. Each later step tells the recipe by the model."""
    return shared_clip(clip) if recipe == "paper" else shared_siglip()


def telling_views(cameras: np.ndarray, config: EmbedConfig) -> list[int]:
    """Of cameras [N, 2], the high ones nearest to even steps around the arc: with two, a front and a rear quarter."""
    steps = (np.arange(config.views) + 0.5) * config.arc / 2 / config.views
    misfit = np.abs(from_front(cameras[:, :1]) - steps) - cameras[:, 1:]
    return linear_sum_assignment(misfit)[0].tolist()


def embed_record(_: str, record: Arrays, clip: ClipConfig, config: EmbedConfig) -> Arrays:
    """An object's `embedding`: the normalised mean over its `telling_views`."""
    chosen = telling_views(record["cameras"], config)
    embeddings = embed_views(caption_model(config.recipe, clip), stored_views(record, chosen))
    return {"embedding": F.normalize(embeddings.mean(0), dim=0).cpu().numpy()}


def embed_objects(clip: ClipConfig, views: Path, config: EmbedConfig, memo: Memo) -> pd.DataFrame:
    """`object_id` and `embedding`."""
    caption_model(config.recipe, clip)  # before the threads race to make it
    with threads_each():
        found = map_shards(partial(embed_record, clip=clip, config=config), views, None, memo, "embed", threads=True)
    return pd.DataFrame({"object_id": list(found), "embedding": [arrays["embedding"] for arrays in found.values()]})

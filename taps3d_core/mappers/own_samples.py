"""Warm-start examples for a backbone whose training shapes have no known codes: it captions its own samples."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from taps3d_core.captions.colors import named_colors
from taps3d_core.captions.phrases import caption
from taps3d_core.clip.embedding import embed_views
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import render_batch
from taps3d_core.mappers.pairs import draw_captions
from taps3d_core.models.store import Model
from taps3d_core.optim.code_cloud import CodeCloud
from taps3d_core.optim.flows import Examples
from taps3d_core.render.backgrounds import straight
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.pool import progress
from taps3d_core.runtime.seeds import stable_hash

BATCH = 8
MATCHES = 0.015  # the share of the samples that a caption is taken to describe


@torch.no_grad()
def look_at_samples(backbone: Model, clip: Clip, seeds: list[int]) -> Arrays:
    """The `geometry` and `texture` codes of the seeds that give a shape, and the CLIP `embedding` of each."""
    noise = backbone.mappers.noise(seeds)
    codes = backbone.mappers(noise, noise.geometry[:, :0])
    views = straight(render_batch(backbone, codes, np.array([SHOWCASE] * len(seeds)), clip.size))
    found = codes._asdict() | {"embedding": embed_views(clip, views)}
    return {name: values.cpu().numpy()[views[..., 3].any((1, 2))] for name, values in found.items()}


def sampled_examples(
    backbone: Model,
    clip: Clip,
    captions: pd.DataFrame,
    counts: tuple[int, int],
    blend: float,
    rng: np.random.Generator,
    memo: Memo,
) -> tuple[CodeCloud, Examples]:
    """Pair `trainable` captions with the samples that suit them best, given the `counts` of samples and of pairs."""
    seeds = [stable_hash("own sample", seed) for seed in rng.integers(2**62, size=counts[0])]
    starts = range(0, len(seeds), BATCH)
    batches = [
        memo(("samples", start), partial(look_at_samples, backbone, clip, seeds[start : start + BATCH]))
        for start in progress(starts, len(starts), "own samples", "batch")
    ]
    geometry, texture, images = (
        torch.tensor(np.concatenate([batch[name] for batch in batches]), device=clip.device)
        for name in ("geometry", "texture", "embedding")
    )
    if not len(images):
        raise ValueError(f"all {len(seeds)} of the backbone's samples are empty")
    drawn = draw_captions(captions, counts[1], rng)
    plain = [
        caption([word for word in words if word not in named_colors()], noun)
        for words, noun in zip(drawn.adjectives, drawn.noun, strict=True)
    ]
    texts, colorless = clip.texts([*drawn.caption, *plain]).chunk(2)
    # Uncentred, the few samples that CLIP likes for any text would take every caption.
    images, matches = F.normalize(images - images.mean(0)), max(round(MATCHES * len(images)), 1)
    best = torch.cat([(chunk @ images.T).topk(matches).indices for chunk in (texts - texts.mean(0)).split(4096)])
    rows = best[torch.arange(len(best)), torch.from_numpy(rng.integers(matches, size=len(best)))]
    shapes = pd.DataFrame({"category": "any", "code": list(geometry.cpu().numpy()), "stretch": 0})
    return CodeCloud(shapes, blend, clip.device), Examples(rows, texture[rows], texts, colorless)

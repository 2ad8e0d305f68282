"""What each step of the paper's training is given: captions, noise, real views and backgrounds."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.clip.model import Clip
from taps3d_core.mappers.pairs import draw_captions
from taps3d_core.models.mappers import Noise
from taps3d_core.models.store import Model
from taps3d_core.prompts.wording import tokens
from taps3d_core.render.backgrounds import composite, premultiplied, random_backgrounds
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.files import Arrays

AHEAD = 2  # steps whose pictures the host prepares while a GPU works


@dataclass(frozen=True)
class Batch:
    """The rows of a step's batch from `first` on."""

    first: int
    texts: Tensor  # [B, D], what L_clip compares with
    said: Tensor  # what the mappers read: those embeddings, or rows of words [B, L]
    noise: Noise
    real: Tensor  # premultiplied RGBA [B, 4, S, S]
    behind: Tensor  # [B, 3, S, S]
    cameras: np.ndarray  # [B, 2]

    def part(self, rows: slice) -> tuple[Tensor, Tensor, Noise, Tensor, Tensor, np.ndarray]:
        own = slice(rows.start - self.first, rows.stop - self.first)
        noise = Noise(*(z[own] for z in self.noise))
        return self.texts[own], self.said[own], noise, self.real[own], self.behind[own], self.cameras[own]


def resized(images: Tensor, size: int) -> Tensor:
    return images if images.shape[-1] == size else F.interpolate(images, size, mode="bilinear", antialias=True)


class Lessons:
    """A whole run is drawn at the start, so any step's batch can be had at any time, by any process."""

    def __init__(
        self,
        model: Model,
        clip: Clip,
        captions: pd.DataFrame,
        views: Mapping[str, Arrays],
        shape: tuple[int, int],
        backgrounds: bool,
        lafite: bool,
        rng: np.random.Generator,
    ) -> None:
        """`shape` is the number of steps, and the size of a batch.

        If the captions have a column `unlike`, L_clip follows what sets each apart from that text.
        """
        self._model, self._clip, self._views, self._backgrounds, self._lafite = model, clip, views, backgrounds, lafite
        drawn, self._seeds = draw_captions(captions, shape[0] * shape[1], rng), rng.integers(2**62, size=shape)
        numbers, distinct = pd.factorize(drawn.caption)
        self._names = drawn.object_id.to_numpy().reshape(shape)
        self._numbers = torch.tensor(numbers, device=clip.device).view(shape)
        self._texts = clip.texts(list(distinct))
        self._said = model.lexicon.rows(list(map(tokens, distinct))) if model.lexicon else self._texts
        if "unlike" in drawn:
            self._texts = F.normalize(self._texts - clip.texts(list(drawn.drop_duplicates("caption").unlike)))
        self._pool, self._pending = ThreadPoolExecutor(), dict[int, list[Future]]()

    def batch(self, step: int, rows: slice) -> Batch:
        device = self._clip.device
        for coming in range(step, min(step + 1 + AHEAD * (device.type != "cpu"), len(self._seeds))):
            if coming not in self._pending:
                pairs = zip(self._names[coming, rows], self._seeds[coming, rows], strict=True)
                self._pending[coming] = [self._pool.submit(self._pictures, *pair) for pair in pairs]
        pictures, cameras = zip(*(example.result() for example in self._pending.pop(step)), strict=True)
        real, behind = torch.from_numpy(np.stack(pictures)).to(device).split([4, 3], 1)
        texts, said = (table[self._numbers[step, rows]] for table in (self._texts, self._said))
        if self._lafite:
            texts = said = self._clip.images(composite(real))
        noise = self._model.mappers.noise(self._seeds[step, rows].tolist())
        return Batch(rows.start, texts, said, noise, real, behind, np.stack(cameras))

    def _pictures(self, name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """A random view of an object and a background, one above the other [7, S, S], and the view's camera [2]."""
        record, rng, size = self._views[name], np.random.default_rng(seed), self._clip.size
        view = int(rng.integers(len(record["cameras"])))
        real = resized(premultiplied(stored_views(record, [view])), size)
        behind = random_backgrounds(1, size, rng) if self._backgrounds else torch.zeros(1, 3, size, size)
        return torch.cat([real, behind], 1)[0].numpy(), record["cameras"][view]

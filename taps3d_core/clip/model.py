"""A frozen CLIP model: unit-length embeddings of text and pictures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.clip.files import ClipConfig, ClipFiles, tokenizer
from taps3d_core.clip.towers import Tower
from taps3d_core.runtime.device import fast_dtype, side_by_side

TREE_NODES = 256  # tokens a forward pass
BATCH = 32


class Clip:
    def __init__(self, config: ClipConfig, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.config, self.device, self.dtype = config, device, dtype or fast_dtype(device)
        self._files = files = ClipFiles.of(config)
        self._weights, self._other_tower = files.load(config)
        self.tokenizer, self.size = tokenizer(), files.size
        self._mean, self._std = torch.tensor([files.mean, files.std], device=device)[:, :, None, None]

    @cached_property
    def _text_tower(self) -> Tower:
        own = {name: value for name, value in self._weights.items() if not name.startswith("visual.")}
        return self._tower(own, self._files.text_heads)

    @cached_property
    def _image_tower(self) -> Callable[[Tensor], Tensor]:
        if self._other_tower is not None:
            return self._other_tower.to(self.device, self.dtype)
        own = {name[7:]: value for name, value in self._weights.items() if name.startswith("visual.")}
        return self._tower(own, self._files.vision_heads or 0).images

    def _tower(self, weights: dict[str, Tensor], heads: int) -> Tower:
        moved = {name: value.to(self.device, self.dtype) for name, value in weights.items()}
        return Tower(moved, heads, self._files.quick_gelu)

    def images(self, images: Tensor) -> Tensor:
        """Embeddings [N, D] of pictures [N, 3, H, W] in 0..1, differentiably."""
        if images.shape[-1] != self.size:
            images = F.interpolate(images, (self.size, self.size), mode="bicubic", antialias=True)
        pixels = ((images.to(self.device) - self._mean) / self._std).to(self.dtype)
        return F.normalize(torch.cat([self._image_tower(batch) for batch in pixels.split(BATCH)]).float())

    @torch.no_grad()
    def texts(self, texts: Sequence[str], unit: bool = True) -> Tensor:
        """Embeddings [N, D]. Attention is causal, so texts that begin alike share that work, and none is padded."""
        tokens = {text: self._tokens(text) for text in set(texts)}
        distinct = sorted(set(tokens.values()))
        trees = list(_prefix_trees(iter(distinct)))
        embeddings = torch.cat(side_by_side(self._encode_tree, trees, "CLIP text" if len(trees) > 100 else None))
        rows = {sequence: row for row, sequence in enumerate(distinct)}
        return (F.normalize(embeddings) if unit else embeddings)[[rows[tokens[text]] for text in texts]]

    def _tokens(self, text: str) -> tuple[int, ...]:
        tokens, limit = self.tokenizer.encode(text), len(self._weights["positional_embedding"]) - 2
        if len(tokens) > limit:
            raise ValueError(f"the text is {len(tokens)} tokens long, and CLIP reads at most {limit}")
        return (self.tokenizer.sot_token_id, *tokens, self.tokenizer.eot_token_id)

    def _encode_tree(self, tokens: list[int], paths: list[list[int]]) -> Tensor:
        """Run a tree as one sequence, in which each token attends to its ancestors and itself."""
        visible = np.zeros((len(tokens), len(tokens)), bool)
        for path in paths:
            visible[np.array(path)[:, None], path] = True
        arguments = tokens, np.tril(visible), [path[-1] for path in paths]
        return self._text_tower.texts(*(torch.tensor(values, device=self.device) for values in arguments))


def _prefix_trees(sequences: Iterator[tuple[int, ...]]) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Pack sorted sequences into trees: each node's token, and the nodes that spell each sequence."""
    tokens: list[int] = []
    paths: list[list[int]] = []
    previous: tuple[int, ...] = ()
    for sequence in sequences:
        if len(tokens) + len(sequence) > TREE_NODES:
            yield tokens, paths
            tokens, paths = [], []
        common = next((n for n, (a, b) in enumerate(zip(previous, sequence, strict=False)) if a != b), len(previous))
        shared = paths[-1][:common] if paths else []
        paths.append(shared + list(range(len(tokens), len(tokens) + len(sequence) - len(shared))))
        tokens += sequence[len(shared) :]
        previous = sequence
    yield tokens, paths

"""A frozen CLIP model: unit-length embeddings of text and pictures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import open_clip
import torch
from pydantic import model_validator
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from taps3d_core.config import Config
from taps3d_core.device import fast_dtype
from taps3d_core.weights import hub_file

TREE_NODES = 320  # tokens a forward pass
BATCH = 32


class ClipConfig(Config):
    model: str
    pretrained: str

    @model_validator(mode="after")
    def _is_known(self) -> "ClipConfig":
        if self.pretrained == "openai" and not self.model.endswith("-quickgelu"):
            raise ValueError(f"OpenAI's CLIP weights need the architecture {self.model}-quickgelu")
        if not open_clip.get_pretrained_cfg(self.model, self.pretrained) and not Path(self.pretrained).is_file():
            raise ValueError(
                f"open_clip has no weights {self.pretrained!r} for {self.model}, and there is no such file"
            )
        return self

    def __str__(self) -> str:
        return f"{self.model} ({self.pretrained})"

    def weights(self) -> str:
        """The weights' file, which is downloaded on first use."""
        if not (source := open_clip.get_pretrained_cfg(self.model, self.pretrained)):
            return self.pretrained
        return hub_file(source.get("hf_hub", "").strip("/"), lambda: open_clip.download_pretrained(source))


class Clip:
    def __init__(self, config: ClipConfig, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.config, self.device, self.dtype = config, device, dtype or fast_dtype(device)
        config.weights()
        model = open_clip.create_model(config.model, config.pretrained, require_pretrained=True)
        if not isinstance(model, open_clip.CLIP) or model.attn_mask is None:
            raise ValueError(f"{config.model} has no causal text tower: choose one of the ViT or RN models")
        self.model = model.eval().requires_grad_(False).to(device, self.dtype)
        self.tokenizer = open_clip.get_tokenizer(config.model)
        preprocess = open_clip.get_model_preprocess_cfg(model)
        self.size = int(np.max(preprocess["size"]))
        self._mean, self._std = (torch.tensor(preprocess[key], device=device)[:, None, None] for key in ("mean", "std"))

    def images(self, images: Tensor) -> Tensor:
        """Embeddings [N, D] of pictures [N, 3, H, W] in 0..1, differentiably."""
        if images.shape[-1] != self.size:
            images = F.interpolate(images, (self.size, self.size), mode="bicubic", antialias=True)
        pixels = ((images.to(self.device) - self._mean) / self._std).to(self.dtype)
        return F.normalize(torch.cat([self.model.encode_image(batch) for batch in pixels.split(BATCH)]).float())

    @torch.no_grad()
    def texts(self, texts: Sequence[str], unit: bool = True) -> Tensor:
        """Embeddings [N, D]. Attention is causal, so texts that begin alike share that work, and none is padded."""
        tokens = {text: self._tokens(text) for text in set(texts)}
        distinct = sorted(set(tokens.values()))
        progress = tqdm(distinct, "CLIP text", unit="text", delay=2, mininterval=1)
        embeddings = torch.cat([self._encode_tree(*tree) for tree in _prefix_trees(iter(progress))])
        rows = {sequence: row for row, sequence in enumerate(distinct)}
        return (F.normalize(embeddings) if unit else embeddings)[[rows[tokens[text]] for text in texts]]

    def _tokens(self, text: str) -> tuple[int, ...]:
        tokens, limit = self.tokenizer.encode(text), self.model.context_length - 2
        if len(tokens) > limit:
            raise ValueError(f"the text is {len(tokens)} tokens long, and CLIP reads at most {limit}")
        return (self.tokenizer.sot_token_id, *tokens, self.tokenizer.eot_token_id)

    def _encode_tree(self, tokens: list[int], paths: list[list[int]]) -> Tensor:
        """Run a tree as one sequence, in which each token attends to its ancestors and itself."""
        sees = np.zeros((len(tokens), len(tokens)), bool)
        for path in paths:
            sees[np.ix_(path, path)] = True
        visible = torch.from_numpy(np.tril(sees)).to(self.device)
        model = self.model
        x = (
            model.token_embedding(torch.tensor(tokens, device=self.device))
            + model.positional_embedding[visible.sum(1) - 1]
        )
        x = model.transformer(x[None], attn_mask=torch.where(visible, 0, -torch.inf).to(self.dtype))[0]
        return model.ln_final(x[[path[-1] for path in paths]]).float() @ model.text_projection.float()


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

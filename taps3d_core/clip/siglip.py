"""SigLIP ViT-B/16 (Zhai et al., 2023), which names things far better than CLIP. It serves captions only."""

import string
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import groupby

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.clip.towers import Tower, attention, embed_patches
from taps3d_core.runtime.device import default_device, fast_dtype, side_by_side
from taps3d_core.runtime.weights import hub_file

REPOSITORY = "timm/ViT-B-16-SigLIP"
HEADS, CONTEXT, END = 12, 64, 1  # the token that ends a text also pads it
PADS = 64
TOKENS = 1024  # a forward pass
UNPUNCTUATED = str.maketrans("_", " ", string.punctuation.replace("_", ""))
RENAMED = {  # from timm's names to those of `Tower`
    "blocks.": "transformer.resblocks.",
    "norm1": "ln_1",
    "norm2": "ln_2",
    "attn.qkv.": "attn.in_proj_",
    "attn.proj": "attn.out_proj",
    "fc1": "c_fc",
    "fc2": "c_proj",
}


def siglip_files() -> list[str]:
    """The weights and the tokenizer, which are downloaded on first use."""
    names = "open_clip_model.safetensors", "tokenizer.json"
    found = {name: try_to_load_from_cache(REPOSITORY, name) for name in names}
    return [
        path if isinstance(path, str) else hub_file(REPOSITORY, partial(hf_hub_download, REPOSITORY, name))
        for name, path in found.items()
    ]


class Siglip:
    """Unit-length embeddings [N, 768]. `scale` times their product is a logit."""

    size = 224

    def __init__(self, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.device, self.dtype = device, dtype or fast_dtype(device)
        weights, tokenizer = siglip_files()
        self._weights, self._tokenizer = load_file(weights), Tokenizer.from_file(tokenizer).compile()
        self.scale = float(self._weights["logit_scale"].exp())

    @cached_property
    def _image_tower(self) -> Tower:
        return self._tower("visual.trunk.", RENAMED)

    @cached_property
    def _text_tower(self) -> Tower:
        return self._tower("text.", {})

    def _tower(self, prefix: str, renamed: dict[str, str]) -> Tower:
        own = {name.removeprefix(prefix): value for name, value in self._weights.items() if name.startswith(prefix)}
        for old, new in renamed.items():
            own = {name.replace(old, new): value for name, value in own.items()}
        return Tower({name: value.to(self.device, self.dtype) for name, value in own.items()}, HEADS, False, 1e-6)

    @torch.no_grad()
    def images(self, images: Tensor) -> Tensor:
        """Of pictures [N, 3, H, W] in 0..1."""
        if images.shape[-1] != self.size:
            images = F.interpolate(images, (self.size, self.size), mode="bicubic", antialias=True)
        pixels = (2 * images - 1).to(self.device, self.dtype)
        return F.normalize(torch.cat([self._encode_images(batch) for batch in pixels.split(8)]).float())

    def texts(self, texts: Sequence[str], pads: int = PADS) -> Tensor:
        """Every text is padded to 64 tokens, and all attend to all. The padding's tokens are nearly alike, so only
        `pads` of them are run, each weighing as much as those that it stands for. With 64 the result is exact."""
        tokens = {text: self._tokens(text) for text in texts}
        distinct = sorted(set(tokens.values()), key=lambda sequence: (len(sequence), sequence))
        jobs = []
        for length, group in groupby(distinct, len):
            jobs += [(batch, pads) for batch in torch.tensor(list(group)).split(TOKENS // (length + pads))]
        embeddings = torch.cat(side_by_side(self._encode_texts, jobs, "SigLIP text" if len(jobs) > 50 else None))
        rows = {sequence: row for row, sequence in enumerate(distinct)}
        return F.normalize(embeddings.float())[[rows[tokens[text]] for text in texts]]

    def _tokens(self, text: str) -> tuple[int, ...]:
        plain = " ".join(text.translate(UNPUNCTUATED).lower().split())
        return (*self._tokenizer.encode(plain, add_special_tokens=False).ids[: CONTEXT - 2], END)

    def _encode_images(self, pixels: Tensor) -> Tensor:
        tower, weights = self._image_tower, self._image_tower.weights
        x = embed_patches(pixels, weights["patch_embed.proj.weight"]) + weights["patch_embed.proj.bias"]
        x = tower.norm("norm", tower.blocks(x + weights["pos_embed"], slice(None), None))
        query = tower.linear("attn_pool.q.", weights["attn_pool.latent"]).view(1, HEADS, 1, -1)
        key, value = tower.linear("attn_pool.kv.", x).unflatten(2, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = tower.linear("attn_pool.proj.", attention(query.expand(len(x), -1, -1, -1), key, value, None).flatten(1))
        hidden = tower.linear("attn_pool.mlp.c_fc.", tower.norm("attn_pool.norm", x))
        return x + tower.linear("attn_pool.mlp.c_proj.", F.gelu(hidden))

    def _encode_texts(self, tokens: Tensor, pads: int) -> Tensor:
        """Embeddings [B, D] of texts [B, T] of one length. They are read from the last place."""
        tower, length = self._text_tower, tokens.shape[1]
        places = torch.arange(CONTEXT)
        runs = [*places[:length, None], *filter(len, places[length:-1].tensor_split(pads)), places[-1:]]
        positions = torch.stack([tower.weights["positional_embedding"][run].float().mean(0) for run in runs])
        tokens = F.pad(tokens, (0, len(runs) - length), value=END).to(self.device)
        x = tower.weights["token_embedding.weight"][tokens] + positions.to(self.dtype)
        weight = torch.tensor(np.log([len(run) for run in runs])).to(x).expand(len(runs), -1)
        return tower.linear("text_projection.", tower.norm("ln_final", tower.blocks(x, slice(-1, None), weight)[:, 0]))


@cache
def shared_siglip() -> Siglip:
    """One model for all the jobs of a process."""
    return Siglip(default_device())

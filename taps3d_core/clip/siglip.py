"""SigLIP ViT-B/16 (Zhai et al., 2023), which names things far better than CLIP."""

import string
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from huggingface_hub.constants import HF_ASSETS_CACHE
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.clip.towers import Tower, attention, embed_patches
from taps3d_core.runtime.device import default_device, fast_dtype, side_by_side
from taps3d_core.runtime.files import write_whole
from taps3d_core.runtime.seeds import stable_hash
from taps3d_core.runtime.weights import cached_hub_file

REPOSITORY = "timm/ViT-B-16-SigLIP"
HEADS, CONTEXT, END = 12, 64, 1  # the token that ends a text also pads it
WIDTH, BATCH = 768, 8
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
    return [cached_hub_file(REPOSITORY, name) for name in ("open_clip_model.safetensors", "tokenizer.json")]


class Siglip:
    """Unit-length embeddings [N, 768]. `scale` times their product is a logit."""

    size = 224

    def __init__(self, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.device, self.dtype = device, dtype or fast_dtype(device)
        weights, tokenizer = siglip_files()
        self._weights, self._tokenizer = load_file(weights), Tokenizer.from_file(tokenizer).compile()
        self.scale = float(self._weights["logit_scale"].exp())
        self._cache = (
            Path(HF_ASSETS_CACHE) / "taps3d" / f"siglip-{stable_hash(weights, device.type, str(self.dtype)):016x}"
        )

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
        return F.normalize(torch.cat([self._encode_images(batch) for batch in pixels.split(BATCH)]).float())

    def texts(self, texts: Sequence[str]) -> Tensor:
        """Each costs 64 tokens, since all attend to the padding. So each is kept in the user's cache."""
        paths = {text: self._cache / f"{stable_hash(text):016x}" for text in texts}
        found = {text: np.fromfile(path, np.float32) for text, path in paths.items() if path.is_file()}
        missing = [text for text in paths if len(found.get(text, ())) != WIDTH]
        jobs = [(missing[start : start + BATCH], paths) for start in range(0, len(missing), BATCH)]
        if jobs:
            _ = self._text_tower  # before the threads race to make it
            for batch in side_by_side(self._encode_texts, jobs, "SigLIP text" if len(jobs) > 20 else None):
                found |= batch
        return torch.tensor(
            np.reshape([found[text] for text in texts], (-1, WIDTH)), dtype=torch.float32, device=self.device
        )

    def _tokens(self, text: str) -> list[int]:
        plain = " ".join(text.translate(UNPUNCTUATED).lower().split())
        tokens = self._tokenizer.encode(plain, add_special_tokens=False).ids[: CONTEXT - 1]
        return [*tokens, *[END] * (CONTEXT - len(tokens))]

    def _encode_images(self, pixels: Tensor) -> Tensor:
        tower, weights = self._image_tower, self._image_tower.weights
        x = embed_patches(pixels, weights["patch_embed.proj.weight"]) + weights["patch_embed.proj.bias"]
        x = tower.norm("norm", tower.blocks(x + weights["pos_embed"], slice(None), None))
        query = tower.linear("attn_pool.q.", weights["attn_pool.latent"]).view(1, HEADS, 1, -1)
        key, value = tower.linear("attn_pool.kv.", x).unflatten(2, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = tower.linear("attn_pool.proj.", attention(query.expand(len(x), -1, -1, -1), key, value, None).flatten(1))
        hidden = tower.linear("attn_pool.mlp.c_fc.", tower.norm("attn_pool.norm", x))
        return x + tower.linear("attn_pool.mlp.c_proj.", F.gelu(hidden))

    def _encode_texts(self, texts: list[str], paths: dict[str, Path]) -> dict[str, np.ndarray]:
        """Every batch is filled, so that a text's rounding does not depend on what the cache held."""
        tower, tokens = self._text_tower, torch.tensor([self._tokens(text) for text in (texts * BATCH)[:BATCH]])
        x = tower.weights["token_embedding.weight"][tokens.to(self.device)] + tower.weights["positional_embedding"]
        x = tower.linear("text_projection.", tower.norm("ln_final", tower.blocks(x, slice(-1, None), None)[:, 0]))
        found = dict(zip(texts, F.normalize(x.float()).cpu().numpy(), strict=False))
        with suppress(OSError):  # a shared cache may be read-only
            for text, embedding in found.items():
                write_whole(paths[text], embedding.tobytes(), shared=True)
        return found


@cache
def shared_siglip() -> Siglip:
    """One model for all the jobs of a process."""
    return Siglip(default_device())

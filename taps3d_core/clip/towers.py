"""CLIP's two transformers, frozen, as functions of open_clip's weights.

They give open_clip's results with less work: the last block computes only the tokens that are read out.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.runtime.products import linear

QUICK = 1.702  # QuickGELU is silu(QUICK * x) / QUICK


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """torch's fused kernel takes twice as long as these three steps on a CPU in bfloat16."""
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        return F.scaled_dot_product_attention(query, key, value, mask)
    scores = (query * query.shape[-1] ** -0.5) @ key.mT
    return (scores if mask is None else scores.add_(mask)).softmax(-1) @ value


def embed_patches(pixels: Tensor, kernel: Tensor) -> Tensor:
    """Tokens [B, T, width] of pictures [B, 3, H, W]: a strided convolution, as one product."""
    patch, side = kernel.shape[2], pixels.shape[2] // kernel.shape[2]
    patches = pixels[..., : side * patch, : side * patch].reshape(-1, 3, side, patch, side, patch)
    return linear(patches.permute(0, 2, 4, 1, 3, 5).reshape(len(pixels), side**2, -1), kernel.flatten(1))


class Tower:
    def __init__(self, weights: Mapping[str, Tensor], heads: int, quick_gelu: bool, eps: float = 1e-5) -> None:
        self.weights, self.heads, self.quick_gelu, self.eps = weights, heads, quick_gelu, eps
        self.depth = sum(name.endswith("ln_1.weight") for name in weights)

    def texts(self, tokens: Tensor, visible: Tensor, ends: Tensor) -> Tensor:
        """Embeddings [N, D] at the `ends` [N] among tokens [T], where each attends to those `visible` [T, T] to it."""
        x = self.weights["token_embedding.weight"][tokens] + self.weights["positional_embedding"][visible.sum(1) - 1]
        x = self.norm("ln_final", self.blocks(x[None], ends, torch.where(visible, 0, -torch.inf).to(x))[0])
        return linear(x.float(), self.weights["text_projection"].float().T)

    def images(self, pixels: Tensor) -> Tensor:
        """Embeddings [B, D] of normalised pictures [B, 3, H, W]."""
        x = embed_patches(pixels, self.weights["conv1.weight"])
        x = torch.cat([self.weights["class_embedding"].expand(len(x), 1, -1), x], 1)
        x = self.blocks(self.norm("ln_pre", x + self.weights["positional_embedding"]), slice(1), None)
        return self.norm("ln_post", x[:, 0]) @ self.weights["proj"]

    def blocks(self, x: Tensor, read: Tensor | slice, mask: Tensor | None) -> Tensor:
        """[B, T, width] to the tokens that are `read`."""
        for block in range(self.depth):
            name, kept = f"transformer.resblocks.{block}.", read if block == self.depth - 1 else slice(None)
            mixed = self.linear(name + "attn.in_proj_", self.norm(name + "ln_1", x))
            query, key, value = (part.transpose(1, 2) for part in mixed.unflatten(2, (3, self.heads, -1)).unbind(2))
            mixed = attention(query[:, :, kept], key, value, None if mask is None else mask[kept])
            x = x[:, kept] + self.linear(name + "attn.out_proj.", mixed.transpose(1, 2).flatten(2))
            hidden = self.linear(name + "mlp.c_fc.", self.norm(name + "ln_2", x))
            if self.quick_gelu:
                hidden = F.silu(QUICK * hidden, inplace=not hidden.requires_grad)
                x = x.add(linear(hidden, self.weights[name + "mlp.c_proj.weight"]), alpha=1 / QUICK)
                x = x.add_(self.weights[name + "mlp.c_proj.bias"])
            else:
                x = x + self.linear(name + "mlp.c_proj.", F.gelu(hidden))
        return x

    def linear(self, name: str, x: Tensor) -> Tensor:
        return linear(x, self.weights[name + "weight"], self.weights[name + "bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], self.weights[name + ".weight"], self.weights[name + ".bias"], self.eps)

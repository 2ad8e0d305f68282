"""Image features for FID."""

import numpy as np
import timm
import torch
from torch.nn import functional as F

from taps3d_core.device import fast_dtype
from taps3d_core.render.backgrounds import composite, premultiplied


class Inception:
    def __init__(self, name: str, device: torch.device) -> None:
        try:
            network = timm.create_model(name, pretrained=True, num_classes=0)
        except (RuntimeError, OSError) as error:
            raise ValueError(f"cannot load the timm model {name}, which is downloaded on first use: {error}") from error
        self.input, self.device, self.dtype = timm.data.resolve_model_data_config(network), device, fast_dtype(device)
        self.network = network.eval().to(device, self.dtype).to(memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, views: np.ndarray) -> np.ndarray:
        """Pooled features [N, D] of RGBA views [N, H, W, 4], on black as in GET3D's evaluation."""
        images = F.interpolate(
            composite(premultiplied(views).to(self.device), 0),
            self.input["input_size"][1:],
            mode="bilinear",
            antialias=True,
        )
        mean, std = (images.new_tensor(self.input[key])[:, None, None] for key in ("mean", "std"))
        return (
            self.network(((images - mean) / std).to(self.dtype, memory_format=torch.channels_last))
            .float()
            .cpu()
            .numpy()
        )

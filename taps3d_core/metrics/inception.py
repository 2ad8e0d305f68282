"""Image features for FID and KID."""

from pathlib import Path

import numpy as np
import timm
import torch
from timm.layers import BatchNormAct2d, ConvNormAct
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval
from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3, FeatureExtractorInceptionV3

from taps3d_core.render.backgrounds import composite, premultiplied
from taps3d_core.runtime.device import fast_dtype
from taps3d_core.runtime.weights import cached_hub_file

STANDARD = "inception-2015-12-05"  # TensorFlow's weights, which published FIDs use


def inception_weights(name: str) -> Path:
    """The file of the standard network or of a timm model, which is downloaded on first use."""
    if name != STANDARD:
        if not timm.is_model_pretrained(name):
            raise ValueError(f"evaluate.inception: {name!r} is neither {STANDARD} nor a pretrained timm model")
        repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", "")
        return Path(cached_hub_file(repository, "model.safetensors"))
    path = Path(torch.hub.get_dir()) / "checkpoints" / URL_INCEPTION_V3.rpartition("/")[2]
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            torch.hub.download_url_to_file(URL_INCEPTION_V3, str(path), path.stem.rpartition("-")[2])
        except OSError as error:
            raise ValueError(f"cannot download {URL_INCEPTION_V3} ({error}): save that file as {path}") from error
    return path


class Inception:
    def __init__(self, name: str, device: torch.device) -> None:
        weights = {"file": str(inception_weights(name))}
        self.device, self.standard = device, name == STANDARD
        if self.standard:  # in float32, with its own resizing, so that the figures can be compared
            self.network = FeatureExtractorInceptionV3(name, ["2048"]).to(device)
            self.name = f"torch-fidelity {name}"
        else:
            network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=weights, num_classes=0)
            self.name, self.input = f"timm {name}", timm.data.resolve_model_data_config(network)
            for layer in list(network.eval().modules()):
                if isinstance(layer, ConvNormAct) and isinstance(layer.bn, BatchNormAct2d):
                    layer.conv, layer.bn = fuse_conv_bn_eval(layer.conv, layer.bn), layer.bn.act
            self.network = network.to(device, fast_dtype(device)).to(memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, views: np.ndarray) -> Tensor:
        """Pooled features [N, D] of RGBA views [N, H, W, 4], on black as in GET3D's evaluation."""
        images = composite(premultiplied(views).to(self.device), 0)
        if self.standard:
            return self.network((255 * images).round().byte())[0]
        images = F.interpolate(images, self.input["input_size"][1:], mode="bilinear", antialias=True)
        mean, std = (images.new_tensor(self.input[key])[:, None, None] for key in ("mean", "std"))
        pixels = ((images - mean) / std).to(fast_dtype(self.device), memory_format=torch.channels_last)
        batches = pixels.split(4) if pixels.is_cpu else [pixels]  # what fits in a cache
        return torch.cat([self.network(batch) for batch in batches]).float()

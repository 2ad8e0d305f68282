"""Which CLIP model to use, and its files.

Importing open_clip and building a model take seconds. So what it knows of a model is asked once, and kept in the user's
cache beside the weights; later runs only map the weights' file.
"""

import json
import runpy
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub.constants import HF_ASSETS_CACHE
from pydantic import model_validator
from safetensors.torch import load_file
from torch import Tensor, nn

from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import write_whole
from taps3d_core.runtime.seeds import stable_hash
from taps3d_core.runtime.weights import hub_file

# Towers with no other settings than these are CLIP's own, which `towers.py` runs.
PLAIN_TEXT = {"context_length", "vocab_size", "width", "heads", "layers"}
PLAIN_VISION = {"image_size", "layers", "width", "patch_size", "head_width", "mlp_ratio"}


class ClipConfig(Config):
    model: str
    pretrained: str

    @model_validator(mode="after")
    def _has_its_activation(self) -> ClipConfig:
        if self.pretrained == "openai" and not self.model.endswith("-quickgelu"):
            raise ValueError(f"OpenAI's CLIP weights need the architecture {self.model}-quickgelu")
        return self

    def __str__(self) -> str:
        return f"{self.model} ({self.pretrained})"


@dataclass(frozen=True)
class ClipFiles:
    weights: str
    published: bool  # in open_clip's own layout, where a user's file may have any that it reads
    quick_gelu: bool
    text_heads: int
    vision_heads: int | None  # None for a tower that open_clip has to run, such as a ResNet
    size: int
    mean: list[float]
    std: list[float]

    @staticmethod
    def of(config: ClipConfig) -> ClipFiles:
        """The weights are downloaded on first use."""
        name = stable_hash(config.model, config.pretrained, version("open_clip_torch"), *ClipFiles.__annotations__)
        path = Path(HF_ASSETS_CACHE) / "taps3d" / f"clip-{name:016x}.json"
        if path.exists() and Path((files := ClipFiles(**json.loads(path.read_bytes()))).weights).is_file():
            return files
        files = _ask_open_clip(config)
        with suppress(OSError):  # a shared cache may be read-only
            write_whole(path, json.dumps(vars(files)).encode(), shared=True)
        return files

    def load(self, config: ClipConfig) -> tuple[dict[str, Tensor], nn.Module | None]:
        """The weights under open_clip's names, and its image tower if that is not a plain one."""
        if self.published and self.vision_heads:
            return load_file(self.weights), None
        model = import_module("open_clip").create_model(config.model, config.pretrained, require_pretrained=True)
        return model.state_dict(), None if self.vision_heads else model.visual.eval().requires_grad_(False)


@cache
def tokenizer() -> Any:
    """open_clip's, from its own file, which imports nothing of the package around it."""
    return runpy.run_path(str(distribution("open_clip_torch").locate_file("open_clip/tokenizer.py")))[
        "SimpleTokenizer"
    ]()


def _ask_open_clip(config: ClipConfig) -> ClipFiles:
    open_clip: Any = import_module("open_clip")
    source, sizes = (
        open_clip.get_pretrained_cfg(config.model, config.pretrained),
        open_clip.get_model_config(config.model),
    )
    if not sizes or not (source or Path(config.pretrained).is_file()):
        raise ValueError(
            f"open_clip has no weights {config.pretrained!r} for {config.model}, and there is no such file"
        )
    text, vision = sizes["text_cfg"], sizes["vision_cfg"]
    if set(text) - PLAIN_TEXT or sizes.get("custom_text"):
        raise ValueError(f"{config.model} lacks CLIP's causal text tower: choose one of the ViT or RN models")
    weights = config.pretrained
    if source:
        weights = hub_file(source.get("hf_hub", "").strip("/"), lambda: open_clip.download_pretrained(source))
    plain = not set(vision) - PLAIN_VISION and isinstance(vision["layers"], int)
    return ClipFiles(
        weights=str(weights),
        published=bool(source) and Path(weights).name == "open_clip_model.safetensors",
        quick_gelu=bool(sizes.get("quick_gelu")),
        text_heads=text["heads"],
        vision_heads=vision["width"] // vision.get("head_width", 64) if plain else None,
        size=int(np.max(vision["image_size"])),
        mean=list(source.get("mean", open_clip.OPENAI_DATASET_MEAN)),
        std=list(source.get("std", open_clip.OPENAI_DATASET_STD)),
    )

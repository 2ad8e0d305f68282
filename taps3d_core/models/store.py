"""A model folder: `model.json` and `model.safetensors`."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn
from torch.overrides import TorchFunctionMode

from taps3d_core.models.compact import CompactConfig, CompactGenerator
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Generator
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.migrations import migrated
from taps3d_core.models.stylegan import StyleConfig, StyleGenerator
from taps3d_core.models.words import Lexicon, LexiconCard
from taps3d_core.runtime.config import Config, validated
from taps3d_core.runtime.files import write_whole

FORMAT_VERSION = 5


class ModelCard(Config):
    format_version: int = FORMAT_VERSION
    generator: CompactConfig | StyleConfig
    flow: FlowConfig | None  # None for the paper's mappers
    text_dim: int  # 0 for a backbone, which takes no text
    clip: dict[str, str] | None
    categories: list[str]
    truncation: float = 1.0  # below 1, the paper's mappers pull codes towards their mean
    baked_light: bool = False  # the texture already holds the light of the training pictures
    unit_text: bool = True  # text embeddings are brought to unit length
    gated: bool = True
    lexicon: LexiconCard | None = None  # for mappers that read words, and not one embedding


class TensorsUpTo(TorchFunctionMode):
    """Refuses to make a larger tensor, before its memory is taken. The meta device would take a second to start."""

    def __init__(self, elements: int) -> None:
        super().__init__()
        self.elements = elements

    def __torch_function__(self, func: Callable, types: object, args: tuple = (), kwargs: dict | None = None) -> object:
        if func in (torch.empty, torch.zeros, torch.ones, torch.randn, torch.full) and args:
            size = args if isinstance(args[0], int) else args[0]
            if math.prod(size) > self.elements:
                raise ValueError("the sizes in model.json are not those of model.safetensors")
        return func(*args, **kwargs or {})


def halved(tensor: torch.Tensor) -> torch.Tensor:
    """In float16, where that loses nothing."""
    return tensor.half() if tensor.is_floating_point() and tensor.half().to(tensor).equal(tensor) else tensor


class Model(nn.Module):
    """A generator and its mappers, with a gate whose logit says whether a text is about a category they learned."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card = card
        made = card.generator
        self.generator: Generator = CompactGenerator(made) if isinstance(made, CompactConfig) else StyleGenerator(made)
        self.mappers = Mappers(self.generator, card.text_dim, card.flow, card.truncation, card.lexicon)
        self.lexicon = Lexicon(card.lexicon, card.text_dim) if card.lexicon else None
        self.gate: nn.Module | None = None
        if card.text_dim and card.gated:
            self.gate = nn.Sequential(nn.Linear(card.text_dim, 128), nn.SiLU(), nn.Linear(128, 1))

    def save(self, folder: Path) -> None:
        tensors = {name: halved(value.cpu().contiguous()) for name, value in self.state_dict().items()}
        card = self.card.model_copy(update={"format_version": FORMAT_VERSION})
        write_whole(folder / "model.safetensors", save(tensors))
        write_whole(folder / "model.json", card.model_dump_json(indent=2).encode() + b"\n")  # last: it marks a model

    @staticmethod
    def load(folder: Path, device: torch.device) -> Model:
        if not (folder / "model.json").is_file():
            raise ValueError(
                f"{folder} holds no model (no model.json): train one with `dvc repro`, or name another folder"
            )
        try:
            fields = json.loads((folder / "model.json").read_bytes())
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise ValueError(
                    f"it has format {version}, and this taps3d reads up to {FORMAT_VERSION}: upgrade taps3d"
                )
            fields, tensors = migrated(fields, load_file(folder / "model.safetensors"))
            with TensorsUpTo(max(sum(tensor.numel() for tensor in tensors.values()), 2**22)):
                model = Model(validated(ModelCard, fields))
            model.load_state_dict(tensors)
        except (TypeError, KeyError, AttributeError) as error:
            raise ValueError(f"cannot load the model in {folder}: model.json is not a model's ({error!r})") from error
        except (ValueError, RuntimeError, OSError, SafetensorError) as error:
            raise ValueError(f"cannot load the model in {folder}: {error}") from error
        return model.requires_grad_(False).to(device)

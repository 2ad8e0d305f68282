"""A model folder: `model.json` and `model.safetensors`."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Generator, GeneratorConfig
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.migrations import migrated
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import write_whole

FORMAT_VERSION = 4


class ModelCard(Config):
    format_version: int = FORMAT_VERSION
    generator: GeneratorConfig
    flow: FlowConfig | None  # None for the paper's mappers
    text_dim: int  # 0 for a backbone, which takes no text
    clip: dict[str, str] | None
    categories: list[str]
    truncation: float = 1.0  # below 1, the paper's mappers pull codes towards their mean
    baked_light: bool = False  # the texture already holds the light of the training pictures
    unit_text: bool = True  # text embeddings are brought to unit length
    gated: bool = True


class Model(nn.Module):
    """A generator and its mappers, with a gate whose logit says whether a text is about a category they learned."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card = card
        self.generator = Generator(card.generator)
        self.mappers = Mappers(card.generator, card.text_dim, card.flow, card.truncation)
        self.gate: nn.Module | None = None
        if card.text_dim and card.gated:
            self.gate = nn.Sequential(nn.Linear(card.text_dim, 128), nn.SiLU(), nn.Linear(128, 1))

    def save(self, folder: Path) -> None:
        tensors = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        card = self.card.model_copy(update={"format_version": FORMAT_VERSION})
        write_whole(folder / "model.safetensors", save(tensors))
        write_whole(folder / "model.json", card.model_dump_json(indent=2).encode() + b"\n")  # last: it marks a model

    @staticmethod
    def load(folder: Path, device: torch.device) -> "Model":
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
            model = Model(ModelCard.model_validate(fields))
            model.load_state_dict(tensors)
        except (ValueError, KeyError, RuntimeError, OSError, SafetensorError) as error:
            raise ValueError(f"cannot load the model in {folder}: {error}") from error
        return model.requires_grad_(False).to(device)

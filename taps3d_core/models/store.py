"""A model folder: `model.json` and `model.safetensors`."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from taps3d_core.config import Config
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Generator, GeneratorConfig
from taps3d_core.models.mappers import Mappers

FORMAT_VERSION = 1


class ModelCard(Config):
    format_version: int = FORMAT_VERSION
    generator: GeneratorConfig
    flow: FlowConfig | None  # None for the paper's mappers
    text_dim: int  # 0 for a backbone, which takes no text
    clip: dict[str, str] | None
    categories: list[str]


class Model(nn.Module):
    """A generator and its mappers, with a gate whose logit says whether a text is about a category they learned."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card = card
        self.generator = Generator(card.generator)
        self.mappers = Mappers(card.generator, card.text_dim, card.flow)
        self.gate = (
            nn.Sequential(nn.Linear(card.text_dim, 128), nn.SiLU(), nn.Linear(128, 1)) if card.text_dim else None
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file(
            {name: value.cpu().contiguous() for name, value in self.state_dict().items()}, folder / "model.safetensors"
        )
        (folder / "model.json").write_text(self.card.model_dump_json(indent=2) + "\n", "utf-8")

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
            model = Model(ModelCard.model_validate(fields))
            model.load_state_dict(load_file(folder / "model.safetensors"))
        except (ValueError, KeyError, RuntimeError, OSError, SafetensorError) as error:
            raise ValueError(f"cannot load the model in {folder}: {error}") from error
        return model.requires_grad_(False).to(device)

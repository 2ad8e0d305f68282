"""NVIDIA's GET3D checkpoints and the snapshots of TAPS3D's authors, as models."""

import re
from pathlib import Path

from huggingface_hub import hf_hub_download
from pydantic import Field, PositiveFloat, model_validator

from taps3d_core.models.store import Model, ModelCard
from taps3d_core.models.stylegan import PUBLISHED
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.weights import read_tensors

HUB = "JunGaoNVIDIA/get3d-ckpt"  # CC BY-NC-SA 4.0
CUBES = {"car": 1.0, "chair": 0.8, "motorbike": 1.0, "table": 0.8}  # the files do not record theirs
SNAPSHOT_CLIP = {"model": "ViT-B-32-quickgelu", "pretrained": "openai"}
RENAMES = (
    (r"^generator\.blocks\.(\d)", lambda found: f"synthesis.generator.tri_plane_synthesis.b{4 << int(found[1])}"),
    (r"^generator\.(sdf|def|tex)[a-z]*_head", r"synthesis.generator.mlp_synthesis_\1"),
    (r"^generator\.", "synthesis."),
    (r"^(mappers\.\w+)\.layers\.", r"\1.fc"),
    (r"^(mappers\.\w+)\.text\.", r"\1.clip_pre_"),
    (r"^mappers\.geometry", "mapping_geo"),
    (r"^mappers\.texture", "mapping"),
)


class PublishedConfig(Config):
    category: str | None
    checkpoint: str | None
    cube: PositiveFloat | None
    truncation: float = Field(gt=0, le=1)

    @model_validator(mode="after")
    def _is_complete(self) -> PublishedConfig:
        if self.checkpoint and not self.category:
            raise ValueError("a checkpoint does not record its class: give its category")
        if self.category and self.category not in CUBES and not (self.checkpoint and self.cube):
            raise ValueError(f"the published classes are {', '.join(CUBES)}: another needs its checkpoint and cube")
        return self


def published_name(name: str) -> str:
    """A checkpoint's name for one of our tensors."""
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    return name


def published_shapes(model: Model) -> dict[str, tuple[int, ...]]:
    """Every tensor of the checkpoint that a model stands for, with those that it has no use for."""
    shapes = {published_name(name): tuple(tensor.shape) for name, tensor in model.state_dict().items()}
    for layer in [name.removesuffix(".noise_const") for name in shapes if name.endswith("noise_const")]:
        shapes |= {f"{owner}.resample_filter": (4, 4) for owner in (layer, layer.rpartition(".")[0])}
    for mapper in ("mapping", "mapping_geo"):
        shapes[f"{mapper}.w_avg"] = (512,)
        if model.card.text_dim:
            shapes |= {f"{mapper}.clip_affine_0.weight": (512, 1024), f"{mapper}.clip_affine_0.bias": (512,)}
    return shapes


def download(category: str) -> Path:
    name = f"shapenet_{category}.pt"
    try:
        return Path(hf_hub_download(HUB, name))
    except Exception as error:  # the hub's errors have no common base
        raise ValueError(
            f"cannot download {name} ({type(error).__name__}): get it from https://huggingface.co/{HUB}, "
            "and give its path as the checkpoint"
        ) from error


def load_published(config: PublishedConfig) -> Model:
    """A GET3D checkpoint as a backbone, or a TAPS3D snapshot as a text model. Every name and shape must match."""
    assert config.category is not None
    path = Path(config.checkpoint) if config.checkpoint else download(config.category)
    state = read_tensors(path, "G_ema")
    takes_text = "mapping.clip_pre_0.weight" in state
    model = Model(
        ModelCard(
            generator=PUBLISHED.model_copy(update={"cube": config.cube or CUBES[config.category]}),
            flow=None,
            text_dim=512 * takes_text,
            clip=SNAPSHOT_CLIP if takes_text else None,
            categories=[config.category],
            truncation=config.truncation,
            baked_light=True,
            unit_text=not takes_text,
            gated=False,
        )
    )
    shapes = published_shapes(model)
    faults = [f"it lacks {name}" for name in shapes if name not in state]
    for name, tensor in state.items():
        if name not in shapes:
            faults.append(f"it has an unknown tensor {name}")
        elif tensor.shape != shapes[name]:
            faults.append(f"{name} has shape {list(tensor.shape)}, not {list(shapes[name])}")
        elif not tensor.isfinite().all():
            faults.append(f"{name} is not finite")
    if faults:
        more = f", and {len(faults) - 1} more tensors differ" if len(faults) > 1 else ""
        raise ValueError(f"{path} does not fit GET3D's published generator: {faults[0]}{more}")
    model.load_state_dict({name: state[published_name(name)] for name in model.state_dict()})
    return model.requires_grad_(False)

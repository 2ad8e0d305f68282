"""Model folders of earlier formats, brought to the present one as they are read."""

import re
from typing import Any

import torch

Tensors = dict[str, torch.Tensor]


def migrated(card: dict[str, Any], tensors: Tensors) -> tuple[dict[str, Any], Tensors]:
    """The contents of `model.json` and `model.safetensors`, as the present format would hold them."""
    version = card["format_version"]
    if version < 2:
        card = {"truncation": 1.0, "baked_light": False, "unit_text": True, "gated": True} | card
    if version < 3 and card["flow"]:
        card, tensors = card | {"flow": card["flow"] | {"restarts": 0}}, _with_open_gates(tensors)
    if version < 4:
        card = card | {"generator": card["generator"] | {"boxed": False}}
    return card, tensors


def _with_open_gates(tensors: Tensors) -> Tensors:
    """The flows' blocks of formats 1 and 2 numbered their layers, and had no gate. One that is always 1 is the same."""
    renamed, layers = {}, {"0": "norm", "1": "inward", "3": "outward"}
    for name, value in tensors.items():
        if found := re.fullmatch(r"(mappers\.\w+\.blocks\.\d+)\.(\d)\.(\w+)", name):
            block, layer, kind = found.groups()
            name = f"{block}.{layers[layer]}.{kind}"
            if layers[layer] == "inward":
                renamed[f"{block}.gate.{kind}"] = torch.full_like(value, kind == "bias")
        renamed[name] = value
    return renamed

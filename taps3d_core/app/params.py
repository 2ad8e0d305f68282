"""The default params, and presets over them."""

import io
import json
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import RoundTripRepresenter, SafeRepresenter

DEFAULTS = Path(__file__).with_name("defaults.yaml")  # a checkout's params.yaml starts as this, and is then the user's
PRESETS = {path.stem: path for path in sorted(DEFAULTS.with_name("presets").glob("*.yaml"))}
TABLES = ("nouns", "parts", "categories")  # keyed by category, so each is one value


class NamedNulls(RoundTripRepresenter):
    """Writes None as `null`, where the plain editor leaves a gap."""


NamedNulls.add_representer(type(None), SafeRepresenter.represent_none)


def overlay(params: MutableMapping, changes: Mapping) -> None:
    """Change values in place, which keeps the comments beside them."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(params.get(key), MutableMapping) and key not in TABLES:
            overlay(params[key], value)
        else:
            params[key] = value


def editor() -> YAML:
    """Reads and writes params with their comments."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 120, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.Representer = NamedNulls
    return yaml


def as_text(document: Any) -> str:
    editor().dump(document, text := io.StringIO())
    return text.getvalue()


def plain(params: dict) -> dict:
    """In Python's own types, which the editor's are not."""
    return json.loads(json.dumps(params))


def default_params() -> dict:
    return editor().load(DEFAULTS)


def preset_params(preset: str | None, category: str | None = None) -> dict:
    """The defaults under a preset, and under its values for one category if it has such: by default, its first."""
    params = default_params()
    if preset is None:
        return params
    if preset not in PRESETS:
        raise ValueError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
    changes = editor().load(PRESETS[preset])
    classes = changes.pop("by_category", {})
    overlay(params, changes)
    if classes:
        if (category := category or next(iter(classes))) not in classes:
            raise ValueError(f"the {preset} preset has no category {category!r}: choose from {', '.join(classes)}")
        overlay(params, classes[category])
    return params

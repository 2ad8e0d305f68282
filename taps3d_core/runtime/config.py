"""The base of every typed config. Each config lives beside the code that it configures."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from ruamel.yaml import YAML, YAMLError

NO_FILE = "pipeline/none"  # DVC can depend only on a path that exists, so params name this one for no file
PATH_KEYS = ("splits", "renders", "checkpoint", "pointnet", "labels", "corrections")  # the params that may name it
WORDING = {"extra_forbidden": "there is no such key", "string_type": "it must be text (put a number in quotes)"}


class Config(BaseModel):
    """Immutable settings that refuse unknown keys and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @field_validator(*PATH_KEYS, mode="before", check_fields=False)
    @classmethod
    def _none_for_no_file(cls, value: object) -> object:
        return None if value == NO_FILE else value


def parsed(source: str | Path, name: str) -> dict:
    """The text or file of some params, read as DVC reads it (YAML 1.2)."""
    try:
        values = YAML(typ="safe").load(source)
    except YAMLError as error:
        raise ValueError(f"{name} is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise ValueError(f"{name} holds no keys")
    return values


def validated[C: Config](kind: type[C], values: object, *where: str) -> C:
    """Plain values as a config, or a ValueError that names each key at fault, after those of `where` they are."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        keys = [".".join(map(str, [*where, *fault["loc"]])) for fault in error.errors()]
        causes = [WORDING.get(fault["type"], fault["msg"].removeprefix("Value error, ")) for fault in error.errors()]
        raise ValueError(
            "; ".join(f"{key}: {cause}".removeprefix(": ") for key, cause in zip(keys, causes, strict=True))
        ) from error

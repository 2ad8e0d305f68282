"""The base of every typed config. Each config lives beside the code that it configures."""

from pydantic import BaseModel, ConfigDict


class Config(BaseModel):
    """Immutable settings that refuse unknown keys and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

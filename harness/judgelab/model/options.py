"""The base of every block of settings that a user writes."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Frozen, validated settings. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

"""What a study file may say."""

import codecs
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from judgelab.model.settings import AnalysisSettings


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Study(AnalysisSettings):
    name: str | None = None
    items: str
    labels: Names = ()
    rubric: str
    judges: tuple[dict[str, Any], ...] = ()
    """Each entry is checked later, against the options of its own type."""
    strata: Names = ()
    metrics: Names = ()
    plugins: Names = ()
    encoding: str = "utf-8"
    only_labelled: bool = False
    """Spend no call on items that have no label."""
    concurrency: int = Field(default=16, ge=1)
    budget_usd: float | None = Field(default=None, ge=0)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("is not a known encoding. Try utf-8, utf-16 or cp1252.") from None

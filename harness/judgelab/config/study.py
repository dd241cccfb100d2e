"""What a study file may say."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, field_serializer

from judgelab.config.definition import Definition
from judgelab.config.validation import validate
from judgelab.model.errors import Problems
from judgelab.model.options import Options
from judgelab.model.settings import AnalysisSettings
from judgelab.sdk.file_entries import Encoding, FileEntry, LabelFile

_STAND_INS = {"items": "?", "rubric": "?"}


def _listed(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _entries(value: object) -> object:
    """One file or a list, each a name or a mapping."""
    entries = [value] if isinstance(value, dict) else _listed(value)
    if not isinstance(entries, list | tuple):
        raise ValueError("should be a file's name, a mapping with `file`, or a list of those.")
    return [{"file": each} if isinstance(each, str) else each for each in entries]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class ProbeSettings(Options):
    output: str | None = None
    """The item field with the text that is judged. A pairwise criterion's sides are their own."""
    author: Names = ()
    """The item field that says which model wrote it, or one for each side of a pair."""
    families: dict[str, Names] = Field(default_factory=dict)
    """By judge: how the names of its own family's authors begin."""
    items: int = Field(default=200, ge=2)
    """How many items get the variants, which cost calls."""


class Study(AnalysisSettings):
    name: str | None = None
    items: Annotated[tuple[FileEntry, ...], BeforeValidator(_entries), Field(min_length=1)]
    labels: Annotated[tuple[LabelFile, ...], BeforeValidator(_entries)] = ()
    rubric: str = Field(min_length=1)
    judges: Annotated[tuple[dict[str, Any], ...], BeforeValidator(lambda value: value or ())] = ()
    """Each entry is checked later, against the options of its own type."""
    sample: str | None = None
    """The file of the sample that was labelled, whose probabilities weight every estimate."""
    split: str | None = None
    """The file that gives each item its side, development or test."""
    strata: Names = ()
    metrics: Names = ()
    plugins: Names = ()
    encoding: Encoding = "utf-8"
    probes: ProbeSettings = Field(default_factory=ProbeSettings)
    only_labelled: bool = False
    """Spend no call on items that have no label."""
    concurrency: int = Field(default=16, ge=1)
    budget_usd: float | None = Field(default=None, ge=0)

    @field_serializer("items", "labels")
    def _as_written(self, entries: tuple[FileEntry, ...]) -> list[dict[str, Any]]:
        return [each.model_dump(mode="json", exclude_defaults=True) for each in entries]


def load_study(file: Definition, problems: Problems) -> Study:
    """Reports what is wrong and returns the rest, so that the files can be checked as well.

    Where `items` or `rubric` is itself at fault, it is empty.
    """
    if study := validate(Study, file.data, file, (), problems):
        return study
    sound = {key: value for key, value in file.data.items() if _is_sound(key, value)}
    study = Study.model_validate({**_STAND_INS, **sound}, extra="ignore")
    missing = {key: empty for key, empty in {"items": (), "rubric": ""}.items() if key not in sound}
    return study.model_copy(update=missing)


def _is_sound(key: object, value: object) -> bool:
    try:
        Study.model_validate({**_STAND_INS, key: value}, extra="ignore")
    except ValidationError:
        return False
    return key in Study.model_fields

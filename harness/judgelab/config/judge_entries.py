"""A study's judge entries: grids expanded, options validated, names settled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import PurePath
from typing import Any

from judgelab.config.definition import Definition
from judgelab.config.study import Study
from judgelab.config.validation import validate
from judgelab.model.errors import InputError, Problems
from judgelab.sdk import JudgeOptions, JudgeType

_GRID_KEYS = ("model", "prompt")


@dataclass(frozen=True, kw_only=True)
class JudgeEntry:
    type: JudgeType
    options: JudgeOptions
    place: str
    grid: str | None = None
    """The name of the grid that this entry came from."""
    factors: tuple[tuple[str, str], ...] = ()
    """Its model and prompt within that grid."""

    @property
    def name(self) -> str:
        return self.options.name or str(getattr(self.options, "model", None) or self.type.name)


def judge_entries(
    study: Study, file: Definition, find_type: Callable[[str], JudgeType], problems: Problems
) -> list[JudgeEntry]:
    entries = []
    for index, written in enumerate(study.judges):
        location = ("judges", index)
        place = file.place(location)
        with problems.gathering(place):
            if "type" not in written:
                raise InputError("this judge has no type. Add one, such as `type: litellm`.")
            kind = find_type(str(written["type"]))
            for data, factors in _expanded(written):
                if options := validate(kind.options, data, file, location, problems):
                    grid = str(written.get("name") or f"judges[{index}]") if factors else None
                    entries.append(
                        JudgeEntry(
                            type=kind, options=options, place=place, grid=grid, factors=factors
                        )
                    )
    return entries


def _expanded(
    data: dict[str, Any],
) -> Iterator[tuple[dict[str, Any], tuple[tuple[str, str], ...]]]:
    """One entry for each pair of a listed model and a listed prompt."""
    axes = {key: _named(key, data[key]) for key in _GRID_KEYS if isinstance(data.get(key), list)}
    if not axes:
        yield data, ()
        return
    for cell in product(*(axis.items() for axis in axes.values())):
        labels = [label for label, _ in cell]
        name = "/".join(map(str, filter(None, [data.get("name"), *labels])))
        chosen = {key: value for key, (_, value) in zip(axes, cell, strict=True)}
        yield {**data, **chosen, "name": name}, tuple(zip(axes, labels, strict=True))


def _named(key: str, values: list[Any]) -> dict[str, Any]:
    """Each value by a short name: a prompt's file goes by its stem where that is enough."""
    texts = [str(value) for value in values]
    if not texts or len(set(texts)) < len(texts):
        raise InputError(f"the list under {key} is empty or has a repeat. List each one once.")
    stems = [PurePath(text).stem for text in texts]
    short = key == "prompt" and len(set(stems)) == len(stems)
    return dict(zip(stems if short else texts, values, strict=True))

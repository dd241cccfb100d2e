"""The text that a criterion judges: its length, who wrote it, and edits of it."""

import json
import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from judgelab.model.errors import InputError, quoted, suggest
from judgelab.model.rubric import Criterion, fold
from judgelab.prompting.material import readable
from judgelab.stats.arrays import Floats
from judgelab.workflows.setting import Setting

_USUAL_NAMES = ("answer", "response", "output", "reply", "completion", "summary")


class Outputs:
    def __init__(self, setting: Setting, judges: Sequence[str]) -> None:
        self._items, self._settings = setting.items, setting.study.probes
        shown = [name for name in setting.fields if name in self._items.frame]
        usual = (name for name in reversed(shown) if name.lower() in _USUAL_NAMES)
        self.field = self._settings.output or next(usual, shown[-1] if shown else None)
        if self.field and self.field not in shown:
            remedy = suggest(self.field, shown)
            raise InputError(f"probes.output: judges do not see {quoted(self.field)}. {remedy}")
        for name in (name for name in self._settings.families if name not in judges):
            raise InputError(
                f"probes.families: {quoted(name)} is no judge. {suggest(name, judges)}"
            )

    def fields(self, criterion: Criterion) -> Sequence[str]:
        named = criterion.sides or ([self.field] if self.field else [])
        return named if all(name in self._items.frame for name in named) else []

    def lengths(self, criterion: Criterion) -> Floats:
        columns = [
            [len(readable(self._items.decoded(name, cell))) for cell in self._items.frame[name]]
            for name in self.fields(criterion)
        ]
        return np.array(columns, np.float64).T if columns else self._unknown(criterion)

    def own(self, criterion: Criterion, judge: str, model: str | None) -> Floats:
        if len(authors := self._settings.author) != (2 if criterion.sides else 1):
            return self._unknown(criterion)
        family = self._settings.families.get(judge) or _family(model or judge)
        starts = "|".join(re.escape(fold(each)) for each in family)
        kin = re.compile(f"(^|/)({starts or '(?!)'})")
        columns = [
            [
                np.nan if name is None else bool(kin.search(fold(name)))
                for name in self._items.frame[field]
            ]
            for field in authors
        ]
        return np.array(columns, np.float64).T

    def edited(self, frame: pl.DataFrame, field: str, edit: Callable[[str], str]) -> pl.DataFrame:
        """Without the items that have no text. Of a conversation, the last turn is edited."""
        change = edit if field not in self._items.structured else lambda cell: _in_json(cell, edit)
        cells = [cell and change(cell) for cell in frame[field]]
        return frame.with_columns(pl.Series(field, cells, pl.String)).drop_nulls(field)

    def _unknown(self, criterion: Criterion) -> Floats:
        return np.full((self._items.frame.height, 2 if criterion.sides else 1), np.nan)


def _family(model: str) -> list[str]:
    """The letters that begin each part of a name: `openai/gpt-4o` is kin to `gpt-3.5-turbo`."""
    return re.findall(r"(?:^|/)([^\W\d_]{3,})", model)


def _in_json(cell: str, edit: Callable[[str], str]) -> str | None:
    match json.loads(cell):
        case str(text):
            return json.dumps(edit(text))
        case [*earlier, {"content": str(text)} as last]:
            return json.dumps([*earlier, {**last, "content": edit(text)}])
    return None

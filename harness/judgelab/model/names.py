"""Matching the names of columns and criteria, however people typed them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from judgelab.model.rubric import fold

ROW = "__row__"
"""The column in which a reader says where in the file each row stood."""

PASSED = "__passed__"
"""The column for a tool's true or false beside its score. A binary criterion takes this one."""

_LONGEST_HEADING = 1_000
_OTHER_WORDS_FOR_AN_ID = frozenset(
    {"id", "uid", "uuid", "item"}
    | {f"{thing}id" for thing in ("sample", "example", "task", "record", "case", "instance", "row")}
)


def plain_name(name: str) -> str:
    """The same for `Item ID`, `item-id` and `item_id`."""
    return re.sub(r"[ _-]+", "_", fold(name))


def match_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` spells, if exactly one does."""
    alike = [each for each in known if plain_name(each) == plain_name(name)]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=1_024)
def squashed(name: str) -> str:
    """Letters and digits alone: the same for `ItemID`, `item id:` and `item_id`."""
    return re.sub(r"[\W_]+", "", fold(name)) or fold(name)


def id_headings(headings: Iterable[str], named: str | None = None) -> list[str]:
    """The headings that may stand for `item_id`: the one that a study names, or the usual ones."""
    spelled = [(each, squashed(each)) for each in headings if len(each) <= _LONGEST_HEADING]
    exact = [each for each, plain in spelled if plain == squashed(named or "item_id")]
    if exact or named:
        return [named] if named in exact else exact
    return [each for each, plain in spelled if plain in _OTHER_WORDS_FOR_AN_ID]

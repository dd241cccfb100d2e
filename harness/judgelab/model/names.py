"""Matching the names of columns and criteria, however people typed them."""

import re
from collections.abc import Iterable

from judgelab.model.rubric import fold

ROW = "__row__"
"""The column in which a reader says where in the file each row stood."""


def plain_name(name: str) -> str:
    """The same for `Item ID`, `item-id` and `item_id`."""
    return re.sub(r"[ _-]+", "_", fold(name))


def match_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` spells, if exactly one does."""
    alike = [each for each in known if plain_name(each) == plain_name(name)]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None

"""The disagreements that the page can browse: as many of the most telling as fit in it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from judgelab.sdk import Result, figures, readable
from judgelab_plugins.reports.embedding import embedded
from judgelab_plugins.reports.outline import Document, Omissions

_MOST_BYTES = 1_600_000
_MOST_CHARACTERS = 4_000
_MOST_OF_ONE_ITEM = 12  # labels, or judgments
_JUDGMENT = ("order", "status", "score", "expected", "reasoning")
_LABEL = ("rater", "score", "role", "round", "note")


def cases(result: Result, omissions: Omissions) -> Document:
    """`rows` name an item, a criterion and a judge by their places in the other lists."""
    found = _taking_turns(result.document.get("disagreements", ()))
    sources, manifest = _Sources(result, found, omissions), result.document["manifest"]
    criteria = list(manifest["rubric"]["criteria"])
    judges = [row["judge"] for row in result.document["judges"]]
    items: dict[str, Any] = {}
    rows, size = [], 0
    for row in found:
        item_id, criterion = row["item_id"], row["criterion"]
        if item_id not in items:
            items[item_id] = {"place": len(items), **sources.item(item_id, criteria)}
            size += _size(items[item_id])
        places = items[item_id]["place"], criteria.index(criterion), judges.index(row["judge"])
        rows.append([*places, row["consensus"], row["score"], sources.judgments(row)])
        if (size := size + _size(rows[-1])) > _MOST_BYTES:
            break
    board = result.document["leaderboard"]
    totals = [
        [criteria.index(r["criterion"]), judges.index(r["judge"]), r.get("disagreements", 0)]
        for r in board
    ]
    if len(rows) < (total := sum(count for *_, count in totals)):
        omissions.add(
            f"The browser holds the {len(rows):,} most telling of {total:,} disagreements."
        )
    strata = {stratum for item in items.values() for stratum in item["strata"]}
    in_order = dict.fromkeys(row["stratum"] for row in result.document["estimates"])
    return {
        "criteria": criteria,
        "sides": [each["sides"] for each in manifest["rubric"]["criteria"].values()],
        "judges": judges,
        "strata": [name for name in in_order if name in strata],
        "items": list(items.values()),
        "rows": rows,
        "totals": totals,
    }


def _taking_turns(rows: Iterable[Document]) -> list[Document]:
    """Each judge's worst on each criterion, then each one's second worst, and so on."""
    turns: Counter[tuple[str, str]] = Counter()

    def turn(row: Document) -> int:
        turns[row["criterion"], row["judge"]] += 1
        return turns[row["criterion"], row["judge"]]

    return sorted(rows, key=turn)


def _size(data: object) -> int:
    return len(embedded(data).encode(errors="replace"))


class _Sources:
    """The text, labels and judgments of the items in some rows of `disagreements`."""

    def __init__(self, result: Result, rows: list[Document], omissions: Omissions) -> None:
        self._manifest, self._omissions = result.document["manifest"], omissions
        keys = ("item_id", "criterion", "judge")
        wanted = pl.DataFrame(
            [[r[k] for k in keys] for r in rows], dict.fromkeys(keys, pl.String), orient="row"
        )
        among = pl.col("item_id").is_in(wanted["item_id"].implode())
        judged = result.judgments.filter(among).with_columns(pl.col(keys).cast(pl.String))
        self._items = {row["item_id"]: row for row in result.items.filter(among).to_dicts()}
        self._labels = _grouped(result.labels.filter(among), keys[:2], _LABEL)
        self._judgments = _grouped(
            judged.join(wanted, on=keys, how="semi", maintain_order="left"), keys, _JUDGMENT
        )

    def item(self, item_id: str, criteria: list[str]) -> Document:
        item, strata = self._items[item_id], self._manifest["study"]["strata"]
        return {
            "id": item_id,
            "strata": [f"{n}={'(empty)' if item[n] is None else item[n].strip()}" for n in strata],
            "fields": list(self._fields(item)),
            "labels": [self._few(self._labels[item_id, criterion]) for criterion in criteria],
        }

    def judgments(self, row: Document) -> list[list[Any]]:
        return self._few(self._judgments[row["item_id"], row["criterion"], row["judge"]])

    def _fields(self, item: Document) -> Iterator[tuple[str, str]]:
        criteria = self._manifest["rubric"]["criteria"].values()
        sides = [side for criterion in criteria for side in criterion["sides"] or ()]
        for name in dict.fromkeys([*self._manifest["fields"], *sides]):
            if text := item.get(name):
                is_json = name in self._manifest["structured_fields"]
                yield name, self._short(readable(json.loads(text)) if is_json else text)

    def _few(self, rows: list[tuple[Any, ...]]) -> list[list[Any]]:
        what = f"An item shows its first {_MOST_OF_ONE_ITEM} labels and judgments."
        return [
            [self._short(cell) if isinstance(cell, str) else cell for cell in row]
            for row in self._omissions.first(_MOST_OF_ONE_ITEM, rows, what)
        ]

    def _short(self, text: str) -> str:
        """The end is kept too: a verdict stands there."""
        if len(text) <= _MOST_CHARACTERS:
            return text
        self._omissions.add(f"Texts of over {_MOST_CHARACTERS:,} characters lose their middle.")
        gap, half = (
            figures.counted(len(text) - _MOST_CHARACTERS, "character"),
            _MOST_CHARACTERS // 2,
        )
        return f"{text[:half]}\n[{gap} left out]\n{text[-half:]}"


def _grouped(
    frame: pl.DataFrame, keys: tuple[str, ...], columns: tuple[str, ...]
) -> dict[tuple[str, ...], list[tuple[Any, ...]]]:
    return defaultdict(list, frame.select(*keys, *columns).rows_by_key(keys))

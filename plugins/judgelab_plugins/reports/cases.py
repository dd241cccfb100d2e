"""The items that a page can show, with their labels and judgments: as many as fit in it."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from judgelab.sdk import Result, figures
from judgelab_plugins.reports.material import Material
from judgelab_plugins.reports.outline import Chapter, Document, Omissions

_BYTES_FOR_NEW_ITEMS = 1_400_000
_BYTES_IN_ALL = 1_650_000  # the rest is for more judges on the items that are in
_AGREEMENTS_WAIT = 3  # times as long for their turn as disagreements
_MOST_OF_ONE_ITEM = 12  # labels, or judgments
_JUDGMENT = ("order", "status", "score", "expected", "reasoning")
_LABEL = ("rater", "score", "role", "round", "note")
_JSON = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")
)
_SOME_ONLY = f"An item shows its first {_MOST_OF_ONE_ITEM} labels and judgments."


def cases(result: Result, chapters: Sequence[Chapter], omissions: Omissions) -> Document:
    """For `cases.js`. A row names its item, criterion and judge by their index."""
    document, found = result.document, _in_turn(result.document)
    sources, rubric = _Sources(result, found, omissions), figures.criteria_of(document)
    criteria, judges = list(rubric), [row["judge"] for row in document["judges"]]
    items: dict[str, Any] = {}
    rows, size = {}, 0
    for row in found:
        if (item_id := row["item_id"]) not in items:
            if size - sources.material.image_bytes > _BYTES_FOR_NEW_ITEMS:
                continue
            items[item_id] = {"place": len(items), **sources.item(item_id, criteria)}
            size += _size(items[item_id])
        rows[row["position"]] = [
            items[item_id]["place"],
            criteria.index(row["criterion"]),
            judges.index(row["judge"]),
            *map(row.get, ("agrees", "consensus", "score", "distance", "gap", "cells")),
            sources.judgments(row),
            *sources.about_parts(row),
        ]
        size += _size(rows[row["position"]])
        if size - sources.material.image_bytes > _BYTES_IN_ALL:
            break
    held = sum(row["position"] in rows and not row["agrees"] for row in found)
    if held < (total := sum(row.get("disagreements", 0) for row in document["leaderboard"])):
        omissions.add(f"The page holds the {held:,} most telling of {total:,} disagreements.")
    totals = _totals(document, criteria, judges)
    return {
        "criteria": [
            {"name": name, "sides": each["sides"], "each": sources.field_of(name)}
            for name, each in rubric.items()
        ],
        "judges": judges,
        "strata": _strata(document, items),
        "items": list(items.values()),
        "rows": [rows[position] for position in sorted(rows)],
        "totals": list(totals.items()),
        "cells": [
            [*map(row.get, ("criterion", "judge", "consensus", "score", "n"))]
            for chapter in chapters
            for judge in chapter.with_confusions
            for row in chapter.rows("confusion_matrices", judge=judge)
        ],
    }


def as_script(data: object) -> str:
    """JSON for a script element, which only a "<" could end. `tojson` would swell other scripts."""
    return _JSON.encode(data).replace("<", r"\u003c")


def _in_turn(document: Document) -> list[Document]:
    """Each judge's most telling row on each criterion, then each one's second, and so on."""
    seen: Counter[tuple[str, str]] = Counter()
    rows: list[Document] = []
    for table, wait in (("disagreements", 1), ("agreements", _AGREEMENTS_WAIT)):
        for row in document.get(table, ()):
            # An earlier version stored no priority, and kept its rows in that order.
            turn = wait * row.get("priority", seen[row["criterion"], row["judge"]])
            seen[row["criterion"], row["judge"]] += 1
            agrees = int(table == "agreements")
            rows.append({**row, "turn": turn, "position": len(rows), "agrees": agrees})
    return sorted(rows, key=lambda row: row["turn"])


def _totals(document: Document, criteria: list[str], judges: list[str]) -> dict[str, list[Any]]:
    """By stratum: each criterion's and judge's disagreements, and those without a verdict."""
    totals = defaultdict(list)
    for row in document.get("disagreement_counts", document["leaderboard"]):
        places = criteria.index(row["criterion"]), judges.index(row["judge"])
        counts = row.get("disagreements", 0), row.get("no_verdict")
        totals[row.get("stratum", "")].append([*places, *counts])
    return totals


def _strata(document: Document, items: Document) -> list[str]:
    """Those that were counted; for a run of an earlier version, those of the items here."""
    known = {row["stratum"] for row in document.get("disagreement_counts", ())}
    known |= {stratum for item in items.values() for stratum in item["strata"]}
    in_order = dict.fromkeys(row["stratum"] for row in document["estimates"])
    return [name for name in in_order if name and name in known]


def _size(data: object) -> int:
    return len(as_script(data).encode(errors="replace"))


class _Sources:
    """The text, labels and judgments of the items in some rows of `disagreements`."""

    def __init__(self, result: Result, rows: list[Document], omissions: Omissions) -> None:
        self._manifest, self._omissions = result.document["manifest"], omissions
        self.material = Material(result, omissions)
        self._rubric = figures.criteria_of(result.document)
        self._adds_up = {name: name.rpartition(".")[0] for name in self._manifest.get("totals", ())}
        keys = ("item_id", "criterion", "judge")
        wanted = pl.DataFrame(
            [
                (row["item_id"], name, row["judge"])
                for row in rows
                for name in {row["criterion"], self._adds_up.get(row["criterion"])}
            ],
            dict.fromkeys(keys, pl.String),
            orient="row",
        )
        among = pl.col("item_id").is_in(wanted["item_id"].implode())
        judged = result.judgments.filter(among).with_columns(pl.col(keys).cast(pl.String))
        self._items = {row["item_id"]: row for row in result.items.filter(among).to_dicts()}
        self._labels = _grouped(_labels_shown(result, rows), (*keys[:2], "part"), _LABEL)
        self._judgments = _grouped(
            judged.join(wanted, on=keys, how="semi", maintain_order="left"),
            (*keys, "part"),
            _JUDGMENT,
        )
        of_parts = result.consensus.filter(among, pl.col("part").is_not_null())
        self._agreed = _grouped(of_parts, keys[:2], ("part", "score", "value"))
        self._last_parts: dict[str, dict[str, int]] = defaultdict(dict)
        for row in rows:
            if field := self.field_of(row["criterion"]):
                last = self._last_parts[row["item_id"]]
                last[field] = max([last.get(field, 0), *self._marked(row)])

    def field_of(self, criterion: str) -> str | None:
        """The one whose parts it is about, or adds up."""
        field: str | None = self._rubric[self._adds_up.get(criterion, criterion)].get("each")
        return field

    def about_parts(self, row: Document) -> list[Document]:
        """One entry for a row about a part or a total, and none for any other."""
        if row["criterion"] in self._adds_up:
            return [{"differing": self._few(self._differing(row))}]
        if (part := row.get("part")) is None:
            return []
        labels = self._few(self._labels[row["item_id"], row["criterion"], part])
        return [{"part": part, "strata": row.get("part_strata", []), "labels": labels}]

    def _marked(self, row: Document) -> list[int]:
        if row["criterion"] in self._adds_up:
            return [part for part, *_ in self._differing(row)[:_MOST_OF_ONE_ITEM]]
        return [row["part"]]

    def _differing(self, row: Document) -> list[tuple[int, str, str]]:
        """Of a total: the parts on which raters and judge differ, with both scores."""
        found, criterion = [], self._adds_up[row["criterion"]]
        for part, level, value in self._agreed[row["item_id"], criterion]:
            agreed = level or ("a tie" if value is None else f"{value:g}")
            calls = self._judgments[row["item_id"], criterion, row["judge"], part]
            said = dict.fromkeys(score or status for _, status, score, *_ in calls)
            if list(said) != [agreed]:
                found.append((part, agreed, " and ".join(said) or "not judged"))
        return found

    def item(self, item_id: str, criteria: list[str]) -> Document:
        item, strata = self._items[item_id], self._manifest["study"]["strata"]
        return {
            "id": item_id,
            "strata": [f"{n}={'(empty)' if item[n] is None else item[n].strip()}" for n in strata],
            "fields": self.material.fields(item, self._last_parts[item_id]),
            "labels": [self._few(self._labels[item_id, criterion, None]) for criterion in criteria],
        }

    def judgments(self, row: Document) -> list[list[Any]]:
        return self._few(
            self._judgments[row["item_id"], row["criterion"], row["judge"], row.get("part")]
        )

    def _few(self, rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
        return [
            [self.material.short(cell) if isinstance(cell, str) else cell for cell in row]
            for row in self._omissions.first(_MOST_OF_ONE_ITEM, rows, _SOME_ONLY)
        ]


def _labels_shown(result: Result, rows: list[Document]) -> pl.DataFrame:
    """Those on the rows' items as a whole, and on the very parts that they are about."""
    subjects = {(row["item_id"], part) for row in rows for part in (None, row.get("part"))}
    wanted = pl.DataFrame(list(subjects), result.labels["item_id", "part"].schema, orient="row")
    return result.labels.join(
        wanted, wanted.columns, "semi", nulls_equal=True, maintain_order="left"
    )


def _grouped(
    frame: pl.DataFrame, keys: tuple[str, ...], columns: tuple[str, ...]
) -> dict[tuple[object, ...], list[tuple[Any, ...]]]:
    return defaultdict(list, frame.select(*keys, *columns).rows_by_key(keys))

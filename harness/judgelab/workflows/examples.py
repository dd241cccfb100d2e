"""Few-shot examples: development items that were adjudicated, or on which all raters agreed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

import polars as pl

from judgelab.analysis.humans import last_words
from judgelab.model.calls import Task
from judgelab.model.errors import InputError
from judgelab.model.hashing import hash_json
from judgelab.model.rubric import Criterion, Example
from judgelab.model.tables import DEVELOPMENT
from judgelab.prompting.material import readable
from judgelab.workflows.setting import Setting

_BANDS = 5  # of a continuous range, which take turns as levels do


@dataclass(frozen=True)
class _Candidate:
    item_id: str
    cluster: str | None
    texts: tuple[str, ...]
    """Sorted, so that a pair is the same in either order."""
    example: Example


class Examples:
    def __init__(self, setting: Setting, count: int) -> None:
        self._setting, self._count = setting, count
        self._queues: dict[str, list[list[_Candidate]]] = {}
        self._criteria: dict[tuple[str, ...], Criterion] = {}

    def added_to(self, task: Task, cluster: str | None) -> Task:
        texts = tuple(sorted(readable(task.fields[name]) for name in self._setting.fields))

        def is_another(each: _Candidate) -> bool:
            same_cluster = cluster is not None and each.cluster == cluster
            return not (each.item_id == task.item_id or same_cluster or each.texts == texts)

        criteria = []
        for criterion in task.criteria:
            # One of the same level stands in, or the gap would hint at the item's own label.
            turns = zip_longest(*(filter(is_another, q) for q in self._queues_of(criterion)))
            chosen = list(islice(filter(None, chain.from_iterable(turns)), self._count))
            criteria.append(self._with(criterion, chosen))
        return replace(task, criteria=tuple(criteria))

    def _with(self, criterion: Criterion, chosen: list[_Candidate]) -> Criterion:
        """The same object for the same examples, so that a prompt is set up once."""
        key = (criterion.name, *(each.item_id for each in chosen))
        if key not in self._criteria:
            examples = (*criterion.examples, *(each.example for each in chosen))
            self._criteria[key] = replace(criterion, examples=examples)
        return self._criteria[key]

    def _queues_of(self, criterion: Criterion) -> list[list[_Candidate]]:
        """One for each level, in an order that more labels hardly change."""
        if criterion.name not in self._queues:
            seed, queues = self._setting.study.seed, dict[object, list[_Candidate]]()
            for each in sorted(
                self._candidates(criterion), key=lambda c: hash_json([seed, c.item_id])
            ):
                queues.setdefault(_band(each.example.score, criterion), []).append(each)
            if (found := sum(map(len, queues.values()))) < self._count:
                raise InputError(
                    f"{criterion.name} has {found} development items that are adjudicated, or "
                    "unanimous among two raters or more. Label more, or lower `examples`."
                )
            self._queues[criterion.name] = list(queues.values())
        return self._queues[criterion.name]

    def _candidates(self, criterion: Criterion) -> Iterator[_Candidate]:
        setting, is_final = self._setting, pl.col("role") == "adjudicator"
        labels = last_words(setting.labels, criterion).filter(
            is_final | ~is_final.any().over("item_id")
        )
        is_sure = (pl.col("score").n_unique() == 1) & (is_final.any() | (pl.len() > 1))
        sure = labels.filter(is_sure.over("item_id")).select("item_id", "score").unique()
        if setting.split is not None:
            sure = sure.join(setting.split.filter(side=DEVELOPMENT), "item_id", "semi")
        scores = dict(sure.iter_rows())
        for item in setting.items.frame.join(sure, "item_id", "semi").iter_rows(named=True):
            fields = {
                name: readable(setting.items.decoded(name, item[name])) for name in setting.fields
            }
            example = Example(fields=fields, score=scores[item["item_id"]])
            cluster = item.get(setting.study.cluster or "")
            yield _Candidate(item["item_id"], cluster, tuple(sorted(fields.values())), example)


def _band(score: str, criterion: Criterion) -> object:
    if not criterion.range:
        return score
    low, high = criterion.range
    return min(int(_BANDS * (float(score) - low) / (high - low)), _BANDS - 1)

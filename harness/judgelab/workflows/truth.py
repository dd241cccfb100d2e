"""What a simulated judge may know of a study."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from judgelab.analysis.design import Design
from judgelab.analysis.humans import Humans
from judgelab.model.settings import AnalysisSettings
from judgelab.workflows.setting import Setting


class StudyTruth:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._frame = setting.items.frame
        self._fields: dict[str, list[str | None]] = {}
        self._consensus: dict[str, list[dict[float, float]]] = {}

    @property
    def columns(self) -> Sequence[str]:
        return self._frame.columns

    def field(self, item_id: str, name: str) -> str | None:
        if name not in self._fields:
            self._fields[name] = self._frame[name].str.strip_chars().to_list()
        return self._fields[name][self._position[item_id]] if item_id in self._position else None

    def values(self, name: str) -> frozenset[str]:
        return frozenset(self._frame[name].str.strip_chars().drop_nulls().unique())

    def consensus(self, item_id: str, criterion: str) -> Mapping[float, float]:
        if item_id not in self._position:  # it is being scored, and is not the study's
            return {}
        if criterion not in self._consensus:
            self._consensus[criterion] = self._shares_by_item(criterion)
        return self._consensus[criterion][self._position[item_id]]

    @cached_property
    def _position(self) -> dict[str, int]:
        return {item_id: index for index, item_id in enumerate(self._setting.items.ids)}

    def _shares_by_item(self, criterion: str) -> list[dict[float, float]]:
        # Always `auto`, so that a mock keeps its answers when a study tries another rule.
        setting, design = self._setting, Design(self._setting.items, AnalysisSettings())
        rule = setting.registry.consensus_rules["auto"]
        humans = Humans.of(setting.labels, setting.rubric.criteria[criterion], design, rule)
        shares = humans.reference("category")
        by_item: list[dict[float, float]] = [{} for _ in range(design.size)]
        for item, value, share in zip(shares.item, shares.value, shares.share, strict=True):
            by_item[item][float(value)] = float(share)
        return by_item

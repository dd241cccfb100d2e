"""The parts of a study that a worker needs and cannot look up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgelab.model.hashing import hash_json
from judgelab.sdk import Truth


@dataclass(frozen=True)
class File:
    path: Path
    content: bytes

    @classmethod
    def of(cls, path: Path) -> "File":
        return cls(path.resolve(), path.read_bytes())

    def placed(self, scratch: Path) -> Path:
        """The original if this machine has it, so that it finds its neighbours. Else a copy."""
        if self.path.is_file() and self.path.read_bytes() == self.content:
            return self.path
        copy = scratch / hash_json(str(self.path))[:12] / self.path.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(self.content)
        return copy


class NotedTruth:
    """Notes what it is asked, and can then give those answers without the study."""

    def __init__(self, truth: Truth) -> None:
        self._truth: Truth | None = truth
        self._answers: dict[tuple[str, ...], Any] = {}
        self.columns: Sequence[str] = list(truth.columns)

    def detached(self) -> "NotedTruth":
        self._truth = None
        return self

    def field(self, item_id: str, name: str) -> str | None:
        if self._truth:
            self._answers["field", item_id, name] = self._truth.field(item_id, name)
        answer: str | None = self._answers["field", item_id, name]
        return answer

    def values(self, name: str) -> frozenset[str]:
        if self._truth:
            self._answers["values", name] = self._truth.values(name)
        return frozenset(self._answers["values", name])

    def consensus(self, item_id: str, criterion: str) -> Mapping[float, float]:
        if self._truth:
            shares = self._truth.consensus(item_id, criterion)
            self._answers["consensus", item_id, criterion] = shares
        return dict(self._answers["consensus", item_id, criterion])

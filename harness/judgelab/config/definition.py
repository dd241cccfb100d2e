"""A study or a rubric as plain keys and values, which can say where each value stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

Location = Sequence[str | int]


class Definition:
    def __init__(self, name: str, data: dict[str, Any], path: Path | None = None) -> None:
        self.name, self.data, self.path = name, data, path

    def place(self, location: Location = ()) -> str:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
        return f"{self.name}, {steps.removeprefix('.')}" if steps else self.name

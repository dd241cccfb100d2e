"""A study with its rubric, items and labels, all checked."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from judgelab.config.study import Study
from judgelab.model.rubric import Rubric
from judgelab.model.tables import Items
from judgelab.registry.discovery import Registry
from judgelab.workflows.files import StudyFiles


@dataclass(frozen=True, kw_only=True)
class Setting:
    folder: Path
    study: Study
    rubric: Rubric
    items: Items
    labels: pl.DataFrame
    sample: pl.DataFrame | None
    split: pl.DataFrame | None
    fields: tuple[str, ...]
    """What judges may see."""
    registry: Registry
    files: StudyFiles

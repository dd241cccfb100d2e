"""Where a study comes from: a file, or a program that also holds some of its parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from judgelab.config.definition import Definition
from judgelab.config.yaml_file import YamlFile
from judgelab.model.component import Component


@dataclass(frozen=True, kw_only=True)
class Origin:
    study: Definition
    folder: Path
    """Where the study's paths start."""
    default_name: str
    rubric: Definition | None = None
    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By the names under which the study lists them as files."""
    components: Sequence[Component] = ()

    @classmethod
    def of(cls, study: "Path | Origin") -> "Origin":
        if isinstance(study, Origin):
            return study
        name = study.resolve().parent.name if study.stem == "study" else study.stem
        return cls(study=YamlFile(study), folder=study.parent, default_name=name)

"""Writes verdicts as they come. The file takes its place only when it is whole."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Self

import polars as pl

from judgelab.model.errors import InputError
from judgelab.model.formula_guard import guarded


class Outgoing:
    def __init__(self, path: Path) -> None:
        self._path, self._format = path, path.suffix.lower()
        if self._format not in (".parquet", ".jsonl", ".csv"):
            raise InputError(f"{path}: name a file that ends in .parquet, .jsonl or .csv.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._scratch = TemporaryDirectory(prefix=".judgelab-", dir=path.parent)
        self._whole = Path(self._scratch.name, "whole")
        self._parts: list[Path] = []

    def add(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
        if self._format == ".parquet":
            self._parts.append(self._whole.with_name(f"{len(self._parts)}.parquet"))
            rows.write_parquet(self._parts[-1])
            return
        with self._whole.open("ab") as file:
            if self._format == ".csv":
                guarded(rows).write_csv(file, include_header=not file.tell())
            else:
                rows.write_ndjson(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with self._scratch:
            if kind is None:
                if self._parts:
                    pl.scan_parquet(self._parts, glob=False).sink_parquet(self._whole)
                self._whole.replace(self._path)

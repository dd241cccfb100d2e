"""Parquet."""

from collections.abc import Iterator

import polars as pl

from judgelab.sdk import ROW, InputError, Source


def read(source: Source) -> Iterator[pl.DataFrame]:
    try:
        frame = pl.read_parquet(source.path, glob=False, hive_partitioning=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{source.path.name}: is not a whole Parquet file ({error}). Export it again."
        ) from error
    yield frame.with_row_index(ROW, offset=1)

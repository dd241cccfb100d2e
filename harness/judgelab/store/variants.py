"""The answers that judges have given on a test side, by which its variants are counted."""

import polars as pl

from judgelab.store.database import Connection, append, query


def load_answers(connection: Connection, criteria: list[str]) -> pl.DataFrame:
    sql = "FROM test_answers WHERE list_contains(?::VARCHAR[], criterion)"
    return query(connection, sql, criteria)


def save_answers(connection: Connection, answers: pl.DataFrame) -> None:
    append(connection, "test_answers", answers)

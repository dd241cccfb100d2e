"""Opening the store, briefly, so that several processes can take turns with it."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from judgelab.model.errors import InputError
from judgelab.store.migrate import migrate

Connection = duckdb.DuckDBPyConnection

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.2.0",  # so that older DuckDB clients can query the file
}
_SILENT_WAIT_S = 1.0
_ROWS_AT_ONCE = 500_000


class Store:
    """DuckDB lets one process at a time open a file, so no connection is kept between uses."""

    def __init__(self, path: Path, notify: Callable[[str], None] = lambda _: None) -> None:
        self.path = path
        self._notify = notify
        self._migrated = False
        self._held: ExitStack | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps the file open from its first use inside, as each opening costs some 40 ms."""
        with ExitStack() as self._held:
            try:
                yield
            finally:
                self._held = None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits on success. Waits, and says so, while another process has the file."""
        with closing(self._connect()) as connection:
            if self._held is not None:
                self._held.enter_context(closing(self._connect()))
            if not self._migrated:
                migrate(connection, self.path)
                self._migrated = True
            connection.begin()
            yield connection
            connection.commit()

    def _connect(self) -> Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tell_at: float | None = time.monotonic() + _SILENT_WAIT_S
        while True:
            try:
                # An absolute path is never taken for one of DuckDB's special names.
                return duckdb.connect(self.path.absolute(), config=_SETTINGS)
            except duckdb.Error as error:
                if not _is_busy(error):
                    raise InputError(
                        f"{self.path}: cannot be opened as a store ({error}). "
                        "Name another file with --store."
                    ) from error
            if tell_at is not None and time.monotonic() > tell_at:
                self._notify(f"Waiting for another process to let go of {self.path}.")
                tell_at = None
            time.sleep(random.uniform(0.01, 0.1))


def _is_busy(error: duckdb.Error) -> bool:
    message = str(error)
    return "Could not set lock" in message or "used by another process" in message


class _ArrowStream:
    """Hands a polars frame to DuckDB without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


@contextmanager
def lent(connection: Connection, name: str, frame: pl.DataFrame) -> Iterator[None]:
    """Lets queries read `frame` as the table `name`."""
    connection.register(name, _ArrowStream(frame))
    yield
    connection.unregister(name)


def append(connection: Connection, table: str, frame: pl.DataFrame, **same: str) -> None:
    """`same` holds the columns that have one value in every row."""
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        constants = (pl.lit(value).alias(name) for name, value in same.items())
        with lent(connection, "incoming", rows.with_columns(constants)):
            connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")


def query(connection: Connection, sql: str, *parameters: object) -> pl.DataFrame:
    return pl.DataFrame(connection.sql(sql, params=list(parameters)))


def now() -> datetime:
    """UTC without a zone, which DuckDB reads back with no further package."""
    return datetime.now(UTC).replace(tzinfo=None)

"""Opening and migrating the store, briefly, so that processes and threads can take turns."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from judgelab.model.errors import DiskError, InputError
from judgelab.model.version import __version__
from judgelab.store.attaching import File, file_at
from judgelab.store.faults import check_locks_work, explained, holds_nothing, is_busy

MIGRATIONS = Path(__file__).with_name("migrations")

_LEDGER = """
CREATE TABLE migrations (
    number INTEGER PRIMARY KEY, name VARCHAR NOT NULL, applied_by VARCHAR NOT NULL
)"""
_SILENT_WAIT_S = 1.0
_ROWS_AT_ONCE = 500_000

DEFAULT_STORE = "runs/store.duckdb"


class Store:
    """DuckDB lets one process at a time open a file, so no connection is kept between uses.

    Threads take turns too, whether they share a Store or each has its own.
    """

    def __init__(self, path: Path, notify: Callable[[str], None] = lambda _: None) -> None:
        self.path = path
        self._notify = notify
        self._migrated = False
        self._hold = _Hold()
        self.unsaved: list[str] = []
        """What the job that uses it could not keep, each with the reason and the remedy."""

    @contextmanager
    def noting_failure(self, what: str) -> Iterator[None]:
        """For keeping a finished result, which is worth showing even if that fails."""
        try:
            yield
        except DiskError as error:
            self.unsaved.append(f"{what} {error}")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps the file open from this thread's first use inside, to save on openings."""
        outer = self._hold.connections
        with ExitStack() as connections:
            self._hold.connections = outer or connections
            try:
                yield
            finally:
                self._hold.connections = outer

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other process or thread uses the store meanwhile."""
        with self.held(), file_at(self.path).turn, self.transaction():
            yield

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits on success. Waits, and says so, while another process has the file."""
        file = file_at(self.path)
        with self._explaining(), ExitStack() as ending:
            with file.turn:
                self._open(file)
                (self._hold.connections or ending).callback(self._close, file)
                if not self._migrated:
                    with file.cursor() as cursor:
                        migrate(cursor, self.path)
                    self._migrated = True
            yield Connection(file, ending)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except DiskError:
            raise
        except (duckdb.Error, OSError) as error:
            raise explained(error, self.path) from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise

    def _open(self, file: File) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tell_at: float | None = time.monotonic() + _SILENT_WAIT_S
        while True:
            is_new = not self.path.exists()
            try:
                return file.open()
            except UnicodeDecodeError as error:  # DuckDB's own message quoted damaged bytes
                raise explained(error, self.path) from error
            except duckdb.Error as error:
                if not is_busy(error):
                    if is_new and holds_nothing(self.path):
                        self.path.unlink()  # or it would refuse every later run
                    raise
            if tell_at is not None and time.monotonic() > tell_at:
                check_locks_work(self.path)
                self._notify(f"Waiting for another process to let go of {self.path}.")
                tell_at = None
            time.sleep(random.uniform(0.01, 0.1))

    def _close(self, file: File) -> None:
        with file.turn, self._explaining():
            file.close()


class Connection:
    """One transaction. It begins at its first statement, once no other thread has one.

    DuckDB would let them overlap, but then two threads both find a row missing and both add it.
    And it defines its Arrow reader in the first transaction to need it, unseen by the others.
    """

    def __init__(self, file: File, ending: ExitStack) -> None:
        self._file, self._ending = file, ending
        self._cursor: duckdb.DuckDBPyConnection | None = None

    def execute(self, sql: str, parameters: object = None) -> duckdb.DuckDBPyConnection:
        return self.begun.execute(sql, parameters)

    @property
    def begun(self) -> duckdb.DuckDBPyConnection:
        # Not cached_property: before Python 3.12 it has one lock for all, which would deadlock.
        if self._cursor is None:
            self._cursor = self._ending.enter_context(self._transaction())
        return self._cursor

    @contextmanager
    def _transaction(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._file.turn, self._file.cursor() as cursor:
            cursor.begin()
            yield cursor
            cursor.commit()


class _Hold(threading.local):
    connections: ExitStack | None = None


def migrate(connection: duckdb.DuckDBPyConnection, store: Path) -> None:
    applied = _applied_migrations(connection, store)
    scripts = {int(path.name[:4]): path for path in MIGRATIONS.glob("*.sql")}
    if unknown := applied.keys() - scripts.keys():
        raise InputError(
            f"{store}: was written by a newer judgelab ({applied[max(unknown)]}) than this one "
            f"({__version__}). Upgrade judgelab, or name another file with --store."
        )
    due = sorted(scripts.keys() - applied.keys())
    # A new store is made in one step. DuckDB may not alter a table in the step that filled it.
    for numbers in [[number] for number in due] if applied else [due]:
        connection.begin()
        for number in numbers:
            connection.execute(scripts[number].read_text(encoding="utf-8"))
        entries = [numbers, [scripts[number].stem for number in numbers], __version__]
        connection.execute("INSERT INTO migrations SELECT unnest(?), unnest(?), ?", entries)
        connection.commit()


def _applied_migrations(connection: duckdb.DuckDBPyConnection, store: Path) -> dict[int, str]:
    with suppress(duckdb.CatalogException, duckdb.BinderException):
        return dict(connection.execute("SELECT number, applied_by FROM migrations").fetchall())
    if connection.execute("SHOW TABLES").fetchall():
        raise InputError(f"{store}: is another program's database. Name a new file with --store.")
    connection.execute(_LEDGER)
    return {}


class _ArrowStream:
    """Hands a polars frame to DuckDB without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


@contextmanager
def lent(connection: Connection, name: str, frame: pl.DataFrame) -> Iterator[None]:
    """Lets queries read `frame` as the table `name`."""
    connection.begun.register(name, _ArrowStream(frame))
    yield
    connection.begun.unregister(name)


def append(connection: Connection, table: str, frame: pl.DataFrame, **same: str) -> None:
    """`same` holds the columns that have one value in every row."""
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        constants = (pl.lit(value).alias(name) for name, value in same.items())
        with lent(connection, "incoming", rows.with_columns(constants)):
            connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")


def query(connection: Connection, sql: str, *parameters: object) -> pl.DataFrame:
    relation = connection.begun.sql(sql, params=list(parameters))
    try:
        return pl.DataFrame(relation)
    except pl.exceptions.ComputeError as error:  # DuckDB failed while polars was reading from it
        raise duckdb.Error(str(error)) from error


def now() -> datetime:
    """UTC without a zone, which DuckDB reads back with no further package."""
    return datetime.now(UTC).replace(tzinfo=None)

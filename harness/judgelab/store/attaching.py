"""Opens files by attaching them to a DuckDB instance: 2 ms, where a new instance takes 20."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

import duckdb

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.2.0",  # so that older DuckDB clients can query the file
    "write_buffer_row_group_count": 1,  # a large run is saved sooner, and in less memory
}
# Replies are saved while calls go on, and a large run while it is analysed.
_SPARE_A_CORE = "SET threads = greatest(current_setting('threads') - 1, 1)"


class File:
    """Open for as long as any thread of this process uses it."""

    def __init__(self, real_path: str) -> None:
        self._path = real_path
        self.turn = RLock()
        """A thread holds it to open, migrate, use or close the file."""
        self._instance: duckdb.DuckDBPyConnection
        self._spare: list[duckdb.DuckDBPyConnection] = []
        self._users = 0

    def open(self) -> None:
        if not self._users:
            self._instance = _attached(self._path)
        self._users += 1

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """After a failure it is closed, which rolls back. Otherwise it serves again."""
        cursor = self._spare.pop() if self._spare else self._instance.cursor().execute("USE store")
        try:
            yield cursor
        except BaseException:
            cursor.close()
            raise
        self._spare.append(cursor)

    def close(self) -> None:
        self._users -= 1
        if not self._users:
            while self._spare:
                self._spare.pop().close()
            _detach(self._instance)


_files: dict[str, File] = {}
_idle: list[duckdb.DuckDBPyConnection] = []
"""Instances with no file attached."""


def file_at(path: Path) -> File:
    real_path = os.path.realpath(path)  # absolute, so never one of DuckDB's special names
    return _files.setdefault(real_path, File(real_path))


def _attached(path: str) -> duckdb.DuckDBPyConnection:
    try:
        instance = _idle.pop()
    except IndexError:
        instance = duckdb.connect(config=SETTINGS).execute(_SPARE_A_CORE)
    quoted = path.replace("'", "''")
    try:
        instance.execute(f"SET temp_directory = '{quoted}.tmp'")
        instance.execute(f"ATTACH '{quoted}' AS store (TYPE duckdb)")
    except BaseException:
        instance.close()
        raise
    return instance


def _detach(instance: duckdb.DuckDBPyConnection) -> None:
    is_sound = False
    try:
        # If there is no room to write the log into the file, the log stays, and nothing is lost.
        with suppress(duckdb.Error):
            instance.execute("DETACH store")
            instance.execute("SET temp_directory = ''")  # refused if it has spilled to the disk
            is_sound = True
    finally:
        if is_sound:
            _idle.append(instance)
        else:
            instance.close()


def _close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().close()


if sys.platform != "win32":
    os.register_at_fork(before=_close_idle)  # a child would get them without their threads

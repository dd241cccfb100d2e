"""Numbered, forward-only migrations, with a ledger of those applied."""

from pathlib import Path

import duckdb

from judgelab.model.errors import InputError
from judgelab.model.version import __version__

MIGRATIONS = Path(__file__).with_name("migrations")

_LEDGER = """
CREATE TABLE IF NOT EXISTS migrations (
    number INTEGER PRIMARY KEY, name VARCHAR NOT NULL, applied_by VARCHAR NOT NULL
)"""


def migrate(connection: duckdb.DuckDBPyConnection, store: Path) -> None:
    tables = {name for (name,) in connection.execute("SHOW TABLES").fetchall()}
    if tables and "migrations" not in tables:
        raise InputError(f"{store}: is another program's database. Name a new file with --store.")
    connection.execute(_LEDGER)
    applied = dict(connection.execute("SELECT number, applied_by FROM migrations").fetchall())
    scripts = {int(path.name[:4]): path for path in MIGRATIONS.glob("*.sql")}
    if unknown := applied.keys() - scripts.keys():
        raise InputError(
            f"{store}: was written by a newer judgelab ({applied[max(unknown)]}) than this one "
            f"({__version__}). Upgrade judgelab, or name another file with --store."
        )
    for number in sorted(scripts.keys() - applied.keys()):
        connection.begin()
        connection.execute(scripts[number].read_text(encoding="utf-8"))
        entry = [number, scripts[number].stem, __version__]
        connection.execute("INSERT INTO migrations VALUES (?, ?, ?)", entry)
        connection.commit()

"""Content hashes. Stored cache keys depend on these, so their output must never change."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
)


def hash_json(value: object) -> str:
    """SHA-256 over canonical JSON: sorted keys, no spaces, ASCII."""
    return _sha256(_CANONICAL.encode(value))


def hasher_around(fixed: Mapping[str, object], name: str) -> Callable[[object], str]:
    """Gives `hash_json({**fixed, name: value})` for a value, and spells the rest only once."""
    pairs = {key: _CANONICAL.encode({key: each})[1:-1] for key, each in sorted(fixed.items())}
    before = "".join(f"{pair}," for key, pair in pairs.items() if key < name)
    after = "".join(f",{pair}" for key, pair in pairs.items() if key > name)
    head = f"{{{before}{_CANONICAL.encode(name)}:"
    return lambda value: _sha256(f"{head}{_CANONICAL.encode(value)}{after}}}")


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_frame(frame: pl.DataFrame) -> str:
    """Of a table without nested columns, by its content."""
    digest = hashlib.sha256(hash_json(frame.columns).encode())
    for rows in frame.iter_slices(100_000):
        digest.update(rows.write_csv(include_header=False).encode())
    return digest.hexdigest()

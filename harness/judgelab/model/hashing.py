"""Content hashes. Stored cache keys depend on these, so their output must never change."""

import hashlib
import json
from pathlib import Path

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def hash_json(value: object) -> str:
    """SHA-256 over canonical JSON: sorted keys, no spaces, ASCII."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

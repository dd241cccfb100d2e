"""What every plugin announces about each thing that it offers."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Component:
    name: str
    summary: str = ""
    version: str = "1"
    """Raise it when the component's output changes: it is part of cache keys and manifests."""

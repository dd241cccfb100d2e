"""Finds the files that a study names: by path, by glob, or by URL."""

import glob
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from judgelab.model import limits
from judgelab.model.errors import InputError, suggest
from judgelab.sdk.file_entries import is_url, public_name


@dataclass(frozen=True)
class Located:
    name: str
    """What messages and results call it."""
    path: Path
    frame: pl.DataFrame | None = field(default=None, compare=False)
    """A table that a program handed over, which stands in for a file."""

    @property
    def identity(self) -> str:
        return str(self.path.resolve())


class Locator:
    def __init__(self, folder: Path, frames: Mapping[str, pl.DataFrame]) -> None:
        self._folder, self._frames = folder, frames
        self._downloads: dict[str, Located | InputError] = {}
        self._scratch: TemporaryDirectory[str] | None = None

    def find(self, name: str) -> list[Located]:
        if name in self._frames:
            return [Located(name, self._folder / name, self._frames[name])]
        found = [self._download(name)] if is_url(name) else self._on_disk(name)
        for each in found:
            limits.FILE_BYTES.check(each.path.stat().st_size, each.name)
        return found

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
        self._scratch, self._downloads = None, {}

    def _on_disk(self, name: str) -> list[Located]:
        if (path := local_path(self._folder, name)).is_file():
            return [Located(name, path)]
        pattern = str(local_path(Path(), name))
        matches = sorted(glob.glob(pattern, root_dir=self._folder, recursive=True))  # noqa: PTH207
        found = [
            Located(Path(match).as_posix(), self._folder / match)
            for match in matches
            # Excel keeps a lock file beside each workbook that is open.
            if (self._folder / match).is_file() and not Path(match).name.startswith("~$")
        ]
        if found:
            return found
        if path.is_dir():
            raise InputError(
                f"{name}: is a folder. Name its files, as in {name.rstrip('/')}/*.csv."
            )
        beside = [each.name for each in path.parent.glob("*")] if path.parent.is_dir() else []
        near = suggest(path.name, beside)
        remedy = near if near.startswith("Did") else "Paths start at the study's folder."
        raise InputError(f"{name}: there is no file {path}. {remedy}")

    def _download(self, url: str) -> Located:
        from judgelab.workflows.download import download

        if url not in self._downloads:
            self._scratch = self._scratch or TemporaryDirectory(prefix="judgelab-")
            stem = Path(self._scratch.name, str(len(self._downloads)))
            try:
                self._downloads[url] = Located(public_name(url), download(url, stem))
            except InputError as error:
                self._downloads[url] = error  # a server is asked once, also if it fails
        if isinstance(outcome := self._downloads[url], InputError):
            raise outcome
        return outcome


def local_path(folder: Path, name: str) -> Path:
    """A study written on Windows may part its folders with backslashes."""
    if "\0" in name:
        raise InputError("A path in the study holds a NUL. Write it without double quotes.")
    if (folder / name).exists():
        return folder / name
    return folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (never raises)

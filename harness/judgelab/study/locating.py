"""Finds the files that a study names: by path, by glob, or by URL."""

import glob
import mimetypes
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import polars as pl

from judgelab.model import limits
from judgelab.model.errors import InputError, suggest
from judgelab.model.hashing import hash_file, hash_json
from judgelab.model.version import __version__
from judgelab.sdk.file_entries import is_url, public_name
from judgelab.study import chances, journals
from judgelab.study.unpacking import are_parts, plain_path

_SILENCE_S = 30
_DEADLINE_S = 900
_BYTES_AT_ONCE = 1 << 20
_REMEDY = "Check the address, or download the file and name its path."

_OUR_OWN = (*journals.SUFFIXES, chances.CHANCES, chances.UNLABELLED)


@dataclass(frozen=True)
class Located:
    name: str
    """What messages and results call it."""
    path: Path
    frame: pl.DataFrame | None = field(default=None, compare=False)
    """A table that a program handed over, which stands in for a file."""
    parts: tuple[PurePath, ...] = ()
    """The files of a table that is saved in several, from the folder `path`."""

    @cached_property
    def identity(self) -> str:
        return str(self.path.resolve().joinpath(*self.parts[:1]))

    @property
    def size(self) -> int:
        return sum((self.path / part).stat().st_size for part in self.parts or [""])

    def sha256(self) -> str:
        if self.parts:
            return hash_json({part.as_posix(): hash_file(self.path / part) for part in self.parts})
        return hash_file(self.path)


def file_or_parts(name: str, path: Path) -> Located:
    """A folder is one table if it holds the parts of one."""
    if not path.is_dir():
        return Located(name, path)
    found = (each.relative_to(path) for each in path.rglob("*.parquet") if each.is_file())
    parts = sorted(each for each in found if not any(n.startswith(("_", ".")) for n in each.parts))
    if any((path / log).is_dir() for log in ("_delta_log", "metadata")) and parts:
        raise InputError(f"{name}: may also hold rows that were deleted. Export it as Parquet.")
    if not are_parts(parts):
        suffix = "parquet" if parts else "csv"
        raise InputError(
            f"{name}: is a folder. Name its files, as in {name.rstrip('/')}/*.{suffix}."
        )
    return Located(name, path, parts=tuple(parts))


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
            limits.FILE_BYTES.check(each.size, each.name)
        return found

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
        self._scratch, self._downloads = None, {}

    def _on_disk(self, name: str) -> list[Located]:
        if (path := local_path(self._folder, name)).is_file():
            return [Located(name, path)]
        found = [
            Located(Path(match).as_posix(), self._folder / match)
            for match in matches(self._folder, name)
        ]
        if found:
            return _with_parts_as_one(found, name)
        if path.is_dir():
            return [file_or_parts(name, path)]
        beside = [each.name for each in path.parent.glob("*")] if path.parent.is_dir() else []
        near = suggest(path.name, beside)
        remedy = near if near.startswith("Did") else "Paths start at the study's folder."
        raise InputError(f"{name}: there is no file {path}. {remedy}")

    def _download(self, url: str) -> Located:
        if url not in self._downloads:
            self._scratch = self._scratch or TemporaryDirectory(prefix="judgelab-")
            stem = Path(self._scratch.name, str(len(self._downloads)))
            try:
                self._downloads[url] = Located(public_name(url), _fetch(url, stem))
            except InputError as error:
                self._downloads[url] = error  # a server is asked once, also if it fails
        if isinstance(outcome := self._downloads[url], InputError):
            raise outcome
        return outcome


def matches(folder: Path, name: str) -> list[str]:
    """The files of a glob, but for the app's journals and the lock files that Excel keeps."""
    pattern = str(local_path(Path(), name))
    return [
        match
        for match in sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        if (folder / match).is_file()
        and not (Path(match).name.startswith("~$") or match.endswith(_OUR_OWN))
    ]


def _with_parts_as_one(found: list[Located], pattern: str) -> list[Located]:
    """Otherwise each part of a table of labels would pass for a rater."""
    paths = [each.path.absolute() for each in found]
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    parts = tuple(path.relative_to(folder) for path in paths)
    are_one = all(path.parent == folder or "=" in path.parent.name for path in paths)
    return [Located(pattern, folder, parts=parts)] if are_one and are_parts(parts) else found


def local_path(folder: Path, name: str) -> Path:
    """A study written on Windows may part its folders with backslashes."""
    if "\0" in name:
        raise InputError("A path in the study holds a NUL. Write it without double quotes.")
    if (folder / name).exists():
        return folder / name
    return folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (never raises)


class _WebOnly(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> Request | None:
        return super().redirect_request(*arguments) if is_url(arguments[-1]) else None


def _fetch(url: str, stem: Path) -> Path:
    """Returns `stem` with the suffix that the address or the server gives."""
    name = public_name(url)
    if "@" in url.partition("://")[2].partition("/")[0]:
        raise InputError(f"{name}: a password in an address is not supported. {_REMEDY}")
    try:
        address = quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        request = Request(address, headers={"User-Agent": f"judgelab/{__version__}"})
        with build_opener(_WebOnly).open(request, timeout=_SILENCE_S) as response:
            path = stem.with_suffix(_suffix(url, response))
            _save(response, path, name)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{name}: cannot be fetched ({error}). {_REMEDY}") from error
    return path


def _suffix(url: str, response: HTTPResponse) -> str:
    names = [response.headers.get_filename() or "", unquote(urlsplit(url).path)]
    by_type = mimetypes.guess_extension(response.headers.get_content_type())
    for path in (path for path in map(PurePosixPath, names) if path.suffix):
        return path.suffix if plain_path(path) == path else "".join(path.suffixes[-2:])
    return by_type or ""


def _save(response: HTTPResponse, path: Path, name: str) -> None:
    limits.FILE_BYTES.check(response.length or 0, name)
    deadline = time.monotonic() + _DEADLINE_S
    with path.open("wb") as file:
        while piece := response.read1(_BYTES_AT_ONCE):
            limits.FILE_BYTES.check(file.tell() + len(piece), name)
            if time.monotonic() > deadline:
                raise TimeoutError(f"not done in {_DEADLINE_S} seconds")
            file.write(piece)
    if response.length:  # what is left of the promised length: half a table would read as a table
        raise HTTPException("the connection closed early")

"""Fetches a URL that a study names, within the limit on a file's size."""

import mimetypes
import time
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from judgelab.model import limits
from judgelab.model.errors import InputError
from judgelab.model.version import __version__
from judgelab.sdk.file_entries import is_url, public_name

_SILENCE_S = 30
_DEADLINE_S = 900
_BYTES_AT_ONCE = 1 << 20
_REMEDY = "Check the address, or download the file and name its path."


class _WebOnly(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> Request | None:
        return super().redirect_request(*arguments) if is_url(arguments[-1]) else None


def download(url: str, stem: Path) -> Path:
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
    return next(filter(None, (PurePosixPath(name).suffix for name in names)), by_type or "")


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

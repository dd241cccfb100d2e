"""Where a judge's server is, and the key that it takes."""

import os
from ipaddress import ip_address
from urllib.parse import urlsplit

from judgelab.sdk import InputError


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def displayed(url: str) -> str:
    """A URL without the parts that may be secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def key_in(variable: str | None) -> str | None:
    """Stripped, as a key read from a file often ends in a line break."""
    return os.environ.get(variable or "", "").strip() or None


def require_key(variable: str) -> None:
    key = key_in(variable)
    if key is None:
        raise InputError(f"the environment variable {variable} is not set. Set it to the API key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no API key has. Copy the key again.")

"""Writes the studies that `demo` and `init` begin with."""

from collections.abc import Mapping
from pathlib import Path

from judgelab.model.errors import InputError
from judgelab.workflows.starters.simulated_support import simulated_files

_HERE = Path(__file__).parent


def write_demo(folder: Path) -> Path:
    return write_study(folder, {**_files_in(_HERE / "demo"), **simulated_files()})


def write_starter(folder: Path) -> Path:
    return write_study(folder, _files_in(_HERE / "init"))


def _files_in(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.iterdir())}


def write_study(folder: Path, files: Mapping[str, str]) -> Path:
    """Returns the study file. Writes nothing if that would replace someone's work."""
    contents = {folder / name: text.encode() for name, text in files.items()}
    if taken := [
        path for path, new in contents.items() if path.exists() and path.read_bytes() != new
    ]:
        raise InputError(*(f"{path}: is there already. Name another folder." for path in taken))
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    return folder / "study.yaml"

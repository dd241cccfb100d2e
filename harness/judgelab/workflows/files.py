"""Reads a study's tables through the installed readers, parsing each file only once."""

from pathlib import Path

import polars as pl

from judgelab.ingest import tidy
from judgelab.ingest.rows import FILE
from judgelab.model.errors import InputError
from judgelab.model.hashing import hash_file, hash_json
from judgelab.model.result import Row
from judgelab.model.tables import ParsedSet
from judgelab.registry.catalog import Catalog
from judgelab.sdk import Reader, Source
from judgelab.sdk.components import TableKind
from judgelab.store.database import Store
from judgelab.store.sets import load_set, save_set


class StudyFiles:
    def __init__(self, folder: Path, encoding: str, readers: Catalog[Reader], store: Store) -> None:
        self._folder, self._readers, self._store = folder, readers, store
        self._encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        self.used: list[Row] = []
        """Each file that was read, for the manifest."""

    def read(self, name: str, kind: TableKind) -> tuple[pl.DataFrame, frozenset[str]]:
        """The rows as text, with their file and row; and the columns whose text is JSON."""
        path = self._folder / name
        if not path.is_file():
            raise InputError(f"{name}: there is no file {path}. Paths start at the study's folder.")
        reader = self._reader_for(path)
        sha256 = hash_file(path)
        set_id = hash_json(
            [sha256, kind, self._encoding, reader.name, reader.version, tidy.VERSION]
        )
        with self._store.transaction() as connection:
            parsed = load_set(connection, set_id)
        if parsed is None:
            parsed = self._parse(
                Source(path=path, table=kind, encoding=self._encoding), reader, set_id
            )
            with self._store.transaction() as connection:
                save_set(connection, parsed, path.name)
        entry = {"kind": kind, "file": name, "sha256": sha256, "rows": parsed.frame.height}
        self.used.append({**entry, "set_id": set_id})
        return parsed.frame.with_columns(
            pl.lit(name, pl.Categorical).alias(FILE)
        ), parsed.structured

    def _reader_for(self, path: Path) -> Reader:
        for reader in self._readers.values():
            if path.name.lower().endswith(reader.suffixes):
                return reader
        suffixes = ", ".join(each for reader in self._readers.values() for each in reader.suffixes)
        raise InputError(f"{path.name}: no reader knows this format. Save it as one of {suffixes}.")

    def _parse(self, source: Source, reader: Reader, set_id: str) -> ParsedSet:
        name = source.path.name
        try:
            frame, structured = tidy.tidy(reader.read(source), source.table, name)
        except UnicodeError as error:
            raise InputError(
                f"{name}: is not {source.encoding.removesuffix('-sig')} text. Save it as UTF-8, or "
                "name its encoding in the study, such as `encoding: cp1252` or `encoding: utf-16`."
            ) from error
        except InputError:
            raise
        except Exception as error:  # a reader may be anyone's, and a file may hold anything
            raise InputError(
                f"{name}: the {reader.name} reader failed ({type(error).__name__}: {error}). "
                "Check that the file is whole, and in that format."
            ) from error
        return ParsedSet(set_id=set_id, kind=source.table, frame=frame, structured=structured)

"""Reads a sample file through the study's readers."""

import polars as pl

from judgelab.ingest.findings import Findings
from judgelab.ingest.samples import checked_sample
from judgelab.model.tables import SAMPLE, Items
from judgelab.sdk.file_entries import FileEntry
from judgelab.workflows.files import StudyFiles


def read_sample(name: str, files: StudyFiles, items: Items, findings: Findings) -> pl.DataFrame:
    """Reports problems to `findings`."""
    with findings.gathering():
        sheet, *others = files.read(FileEntry(file=name), "items", findings)
        files.used[-1]["kind"] = "sample"
        if others:
            findings.add(f"{name}: holds several samples. Join them with `sample --top-up`.")
        return checked_sample(sheet, items.ids, findings)
    return SAMPLE.to_frame()

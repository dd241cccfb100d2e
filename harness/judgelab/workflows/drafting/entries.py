"""The file entries of a drafted study."""

from judgelab.ingest import vocabulary
from judgelab.ingest.guessing.fields import guess_id
from judgelab.ingest.guessing.layout import Layout, standard_columns
from judgelab.ingest.headings import parse_heading
from judgelab.ingest.sheets import FileSheet
from judgelab.model.errors import InputError
from judgelab.model.names import id_headings, squashed
from judgelab.sdk.file_entries import FileEntry, JudgmentFile, LabelFile
from judgelab.workflows.files import StudyFiles


def item_entry(file: str, encoding: str | None, files: StudyFiles) -> FileEntry:
    """With the id's column named, unless the file's own heading is clear."""
    try:
        entry = FileEntry(file=file, encoding=encoding)
    except ValueError as error:
        raise InputError("Name a file, and an encoding such as utf-8, utf-16 or cp1252.") from error
    sheets = [each for each in files.all_sheets(entry)[1] if each.headings]
    if not sheets or sheets[0].sheet.table:
        return entry
    sheet = max(sheets, key=lambda each: (bool(id_headings(each.headings)), each.frame.height))
    of_a_long_sheet = vocabulary.RATER_HEADINGS | vocabulary.CRITERION_HEADINGS
    is_long = any(squashed(name) in of_a_long_sheet for name in sheet.headings)
    heading = guess_id(sheet, repeated=is_long or len(sheets) > 1)
    if heading is None or id_headings(sheet.headings) == [heading]:
        return entry
    return entry.model_copy(update={"columns": {"item_id": heading}})


def score_entries(
    entry: FileEntry, layout: Layout, sheets: list[FileSheet]
) -> tuple[LabelFile | None, JudgmentFile | None]:
    """Score columns are spelled out in the study, where a wrong guess is easy to see and mend."""
    spellings = {squashed(name): name for name in layout.criteria}
    is_long = any("criterion" in standard_columns(sheet) for sheet in sheets)
    judged = [
        name
        for name in layout.judge_columns
        if is_long or len(spellings) == 1 or parse_heading(name, spellings).criterion
    ]
    layout.doubts += [
        f"{name} names no criterion." for name in layout.judge_columns if name not in judged
    ]
    scored = [sheet for sheet in sheets if sheet.sheet.table != "items"]

    def in_every_sheet(names: list[str]) -> tuple[str, ...]:
        everywhere = all(sheet.find(name) for sheet in scored for name in names)
        has_judge_sheet = len(scored) > 1 and layout.has_judges and not judged
        return (
            tuple(names)
            if everywhere and not has_judge_sheet and not (is_long and names == ["score"])
            else ()
        )

    shared = dict(entry)
    labels = LabelFile(**shared, scores=in_every_sheet(layout.rater_columns))
    recorded = JudgmentFile(**shared, scores=in_every_sheet(judged))
    return labels if layout.has_labels else None, recorded if layout.has_judges else None

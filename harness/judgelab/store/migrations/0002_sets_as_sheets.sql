-- A file is kept as its reader gave it, under its own headings, because its shape depends on the
-- study and the rubric. Sets that were kept row by row stay, as past runs point at them.
ALTER TABLE sets RENAME TO row_sets;

-- One parsed file. set_id hashes the file's bytes and how it was read.
CREATE TABLE sets (
    set_id      VARCHAR PRIMARY KEY,
    source      VARCHAR NOT NULL,       -- the file's name when first read
    format      VARCHAR NOT NULL,       -- the reader that took it
    created_at  TIMESTAMP NOT NULL
);

CREATE TABLE set_sheets (
    set_id    VARCHAR NOT NULL,
    position  INTEGER NOT NULL,
    about     VARCHAR NOT NULL,         -- JSON: the sheet's name, its notes, and what it holds
    cells     BLOB NOT NULL             -- Parquet, all text: several times quicker to keep than rows
);

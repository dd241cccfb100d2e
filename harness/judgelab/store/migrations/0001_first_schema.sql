-- No foreign keys and no CHECKs: DuckDB cannot alter a table that has them.

-- One parsed file. set_id hashes the file's bytes and how it was read.
CREATE TABLE sets (
    set_id      VARCHAR PRIMARY KEY,
    kind        VARCHAR NOT NULL,       -- items, labels or judgments
    source      VARCHAR NOT NULL,       -- the file's name when first read
    columns     VARCHAR[] NOT NULL,     -- those that the file had, in its order
    structured  VARCHAR[] NOT NULL,     -- those whose text is JSON
    created_at  TIMESTAMP NOT NULL      -- UTC, as is every time here
);

-- The rows of a set are text as read. They are checked against a rubric on each use.
CREATE TABLE set_items (
    set_id       VARCHAR NOT NULL,
    source_row   BIGINT NOT NULL,
    item_id      VARCHAR,
    fields       VARCHAR,               -- a JSON object of every other column
    probability  DOUBLE                 -- of inclusion, for an item of a drawn sample
);

CREATE TABLE set_labels (
    set_id          VARCHAR NOT NULL,
    source_row      BIGINT NOT NULL,
    item_id         VARCHAR,
    rater           VARCHAR,
    criterion       VARCHAR,
    score           VARCHAR,
    round           VARCHAR,
    role            VARCHAR,
    rubric_version  VARCHAR,
    note            VARCHAR
);

CREATE TABLE set_judgments (
    set_id         VARCHAR NOT NULL,
    source_row     BIGINT NOT NULL,
    item_id        VARCHAR,
    judge          VARCHAR,
    criterion      VARCHAR,
    "order"        VARCHAR,
    repeat         VARCHAR,
    status         VARCHAR,
    score          VARCHAR,
    expected       VARCHAR,
    probabilities  VARCHAR,
    reasoning      VARCHAR,
    cost_usd       VARCHAR,
    latency_s      VARCHAR
);

-- Raw replies, only ever appended. A key may have several; the earliest answers a lookup.
CREATE TABLE replies (
    reply_key      VARCHAR NOT NULL,
    created_at     TIMESTAMP NOT NULL,
    text           VARCHAR NOT NULL,
    finish_reason  VARCHAR,
    details        VARCHAR,             -- JSON
    model          VARCHAR,
    input_tokens   BIGINT,
    output_tokens  BIGINT,
    cost_usd       DOUBLE,              -- NULL when the price is unknown
    latency_s      DOUBLE
);

CREATE TABLE runs (
    run_id      VARCHAR PRIMARY KEY,
    created_at  TIMESTAMP NOT NULL,
    command     VARCHAR NOT NULL,
    study_name  VARCHAR NOT NULL,
    judges      VARCHAR[] NOT NULL,
    partial     BOOLEAN NOT NULL,
    result      VARCHAR NOT NULL        -- JSON: the tables, and a manifest with study and rubric
);

CREATE TABLE run_sets (
    run_id  VARCHAR NOT NULL,
    set_id  VARCHAR NOT NULL
);

CREATE TABLE run_judgments (
    run_id         VARCHAR NOT NULL,
    item_id        VARCHAR NOT NULL,
    judge          VARCHAR NOT NULL,
    criterion      VARCHAR NOT NULL,
    "order"        VARCHAR,
    variant        VARCHAR,             -- NULL for the item as it is
    repeat         INTEGER NOT NULL,
    status         VARCHAR NOT NULL,
    score          VARCHAR,
    expected       DOUBLE,
    probabilities  VARCHAR,             -- JSON
    reasoning      VARCHAR,
    cost_usd       DOUBLE,
    latency_s      DOUBLE,
    reply_key      VARCHAR
);

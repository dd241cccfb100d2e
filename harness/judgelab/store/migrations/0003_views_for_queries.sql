-- A run's items and labels as they were checked. set_id hashes the content, so runs share them.
CREATE TABLE checked_items (
    set_id   VARCHAR NOT NULL,
    item_id  VARCHAR NOT NULL,
    fields   VARCHAR NOT NULL           -- a JSON object of every column, as text
);

CREATE TABLE checked_labels (
    set_id          VARCHAR NOT NULL,
    item_id         VARCHAR NOT NULL,
    rater           VARCHAR,
    criterion       VARCHAR NOT NULL,
    score           VARCHAR NOT NULL,
    round           INTEGER,
    role            VARCHAR,
    rubric_version  VARCHAR,
    note            VARCHAR
);

CREATE TABLE run_inputs (
    run_id        VARCHAR NOT NULL,
    items_id      VARCHAR NOT NULL,
    item_columns  VARCHAR[] NOT NULL,
    labels_id     VARCHAR NOT NULL
);

CREATE TABLE run_consensus (
    run_id     VARCHAR NOT NULL,
    item_id    VARCHAR NOT NULL,
    criterion  VARCHAR NOT NULL,
    value      DOUBLE,
    score      VARCHAR
);

-- Users query these views. They keep their names and columns, whatever becomes of the tables.
CREATE VIEW history AS
SELECT run_id, created_at, study_name AS study, judges, partial, result::JSON AS result FROM runs;

CREATE VIEW latest_run AS SELECT * FROM history ORDER BY created_at DESC LIMIT 1;

CREATE VIEW items AS
SELECT run_id, item_id, fields::JSON AS fields
FROM run_inputs JOIN checked_items ON set_id = items_id;

CREATE VIEW labels AS
SELECT run_id, item_id, rater, criterion, score, round, role, rubric_version, note
FROM run_inputs JOIN checked_labels ON set_id = labels_id;

CREATE VIEW consensus AS SELECT run_id, item_id, criterion, value, score FROM run_consensus;

CREATE VIEW judgments AS
SELECT run_id, item_id, judge, criterion, "order", repeat, status, score, expected, probabilities,
       reasoning, cost_usd, latency_s, reply_key
FROM run_judgments WHERE variant IS NULL;

CREATE VIEW leaderboard AS
SELECT run_id, unnest(from_json(json_extract(result, '$.leaderboard'), '[{
    "criterion": "VARCHAR", "judge": "VARCHAR", "metric": "VARCHAR", "value": "DOUBLE",
    "low": "DOUBLE", "high": "DOUBLE", "rank": "INTEGER", "rank_low": "INTEGER",
    "rank_high": "INTEGER", "verdict": "VARCHAR", "n": "BIGINT", "coverage": "DOUBLE",
    "cost_per_1000_usd": "DOUBLE"
}]'), recursive := true) FROM runs;

CREATE VIEW estimates AS
SELECT run_id, unnest(from_json(json_extract(result, '$.estimates'), '[{
    "judge": "VARCHAR", "criterion": "VARCHAR", "stratum": "VARCHAR", "metric": "VARCHAR",
    "value": "DOUBLE", "low": "DOUBLE", "high": "DOUBLE", "n": "BIGINT", "coverage": "DOUBLE",
    "undefined": "VARCHAR"
}]'), recursive := true) FROM runs;

CREATE VIEW raters AS
SELECT run_id, unnest(from_json(json_extract(result, '$.raters'), '[{
    "criterion": "VARCHAR", "stratum": "VARCHAR", "metric": "VARCHAR", "value": "DOUBLE",
    "low": "DOUBLE", "high": "DOUBLE", "n": "BIGINT", "undefined": "VARCHAR"
}]'), recursive := true) FROM runs;

CREATE VIEW comparisons AS
SELECT run_id, unnest(from_json(json_extract(result, '$.comparisons'), '[{
    "criterion": "VARCHAR", "stratum": "VARCHAR", "metric": "VARCHAR", "a": "VARCHAR",
    "b": "VARCHAR", "difference": "DOUBLE", "low": "DOUBLE", "high": "DOUBLE", "p": "DOUBLE",
    "p_adjusted": "DOUBLE", "n": "BIGINT", "better": "VARCHAR"
}]'), recursive := true) FROM runs;

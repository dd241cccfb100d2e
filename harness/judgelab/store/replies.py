"""The cache of raw replies. Rows are only appended, and the earliest answers a key."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import NamedTuple

import polars as pl

from judgelab.model.calls import Reply
from judgelab.store.database import Store, append, lent, now, query

_FIELDS = {
    "text": pl.String,
    "finish_reason": pl.String,
    "details": pl.String,
    "model": pl.String,
    "input_tokens": pl.Int64,
    "output_tokens": pl.Int64,
    "cost_usd": pl.Float64,
    "latency_s": pl.Float64,
}

_EARLIEST = """
SELECT reply_key, arg_min(replies.rowid, (created_at, replies.rowid)) AS position
FROM replies SEMI JOIN wanted USING (reply_key) WHERE replies.rowid >= ? GROUP BY reply_key"""

# The range lets DuckDB skip most of a large table.
_AT_POSITIONS = f"""
SELECT rowid AS position, {", ".join(_FIELDS)} FROM replies
WHERE rowid BETWEEN ? AND ? AND rowid IN (SELECT position FROM wanted)"""

_PROVENANCE = f"""
SELECT DISTINCT model, strftime(created_at, '%Y-%m-%d') AS day FROM replies
WHERE rowid IN (SELECT position FROM ({_EARLIEST}))"""

_OF_HEIR = "judge_type = ? AND version = ? AND digest = ?"


def save_replies(store: Store, replies: Sequence[tuple[str, Reply]]) -> None:
    rows = list(map(attrgetter(*_FIELDS), (reply for _, reply in replies)))
    columns = {name: list(map(itemgetter(place), rows)) for place, name in enumerate(_FIELDS)}
    columns["details"] = [None if d is None else json.dumps(dict(d)) for d in columns["details"]]
    keys = pl.Series("reply_key", [key for key, _ in replies], pl.String)
    frame = pl.DataFrame(columns, schema=_FIELDS).with_columns(keys)
    with store.transaction() as connection:
        # Stamped under the lock, so that no process can later slip in an earlier answer.
        append(connection, "replies", frame.with_columns(created_at=now()))


def count_replies(store: Store) -> int:
    with store.transaction() as connection:
        return int(connection.execute("SELECT count(*) FROM replies").fetchall()[0][0])


def locate_replies(store: Store, keys: pl.Series, since: int = 0) -> pl.DataFrame:
    """`reply_key` and `position` of the reply that answers each key, for those that have one.

    Keys have no index, so `since` spares it the replies that an earlier search has covered.
    """
    with store.transaction() as connection, lent(connection, "wanted", keys.to_frame("reply_key")):
        found = query(connection, _EARLIEST, since)
    return found.cast({"reply_key": pl.String, "position": pl.Int64})


def load_replies(store: Store, positions: pl.Series) -> pl.DataFrame:
    """A row for each, with its `position`. It is quickest for neighbours."""
    wanted = positions.to_frame("position")
    with store.transaction() as connection, lent(connection, "wanted", wanted):
        return query(connection, _AT_POSITIONS, positions.min(), positions.max())


def replies_in(rows: pl.DataFrame) -> Iterator[Reply]:
    cells = rows.select(*_FIELDS).iter_rows()
    for text, finish, details, model, tokens_in, tokens_out, cost, latency in cells:
        yield Reply(
            text=text,
            finish_reason=finish,
            details=None if details is None else json.loads(details),
            model=model,
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cost_usd=cost,
            latency_s=latency,
        )


def find_reply(store: Store, key: str) -> Reply | None:
    with store.held():
        positions = locate_replies(store, pl.Series([key]))["position"]
        return next(replies_in(load_replies(store, positions))) if len(positions) else None


@dataclass(frozen=True)
class Provenance:
    models: list[str]
    """As the provider named them."""
    oldest: str
    newest: str


def provenance_of(store: Store, keys: pl.Series) -> Provenance:
    """Of the replies that answer these keys. Dates are in UTC, and empty without a reply."""
    wanted = keys.drop_nulls().to_frame("reply_key")
    with store.transaction() as connection, lent(connection, "wanted", wanted):
        rows = query(connection, _PROVENANCE, 0)
    days = sorted(rows["day"]) or [""]
    return Provenance(sorted(set(rows["model"].drop_nulls())), days[0], days[-1])


class Heir(NamedTuple):
    """A function judge, which may inherit the replies that are stored under a former digest."""

    judge_type: str
    version: str
    digest: str


def claim_former_digests(store: Store, heir: Heir, former: str) -> list[str]:
    """The digests whose replies may answer it.

    They are this one, unless another function claimed it first, and those that have answered it
    before, perhaps on another version of Python.
    """
    with store.transaction() as connection:
        sql = "INSERT OR IGNORE INTO former_digests VALUES (?, ?, ?, ?, false)"
        connection.execute(sql, [*heir, former])
        sql = f"SELECT former FROM former_digests WHERE {_OF_HEIR} AND (is_used OR former = ?)"
        rows = connection.execute(f"{sql} ORDER BY rowid", [*heir, former]).fetchall()
    return [digest for (digest,) in rows]


def note_first_use(store: Store, heir: Heir, former: str) -> bool:
    """Notes that the digest has answered it. False if that was known."""
    sql = (
        f"UPDATE former_digests SET is_used = true WHERE {_OF_HEIR} AND former = ? AND NOT is_used"
    )
    with store.transaction() as connection:
        return connection.execute(sql, [*heir, former]).fetchall() == [(1,)]

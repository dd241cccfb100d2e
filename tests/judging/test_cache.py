"""What is paid for once, and what must never be shared."""

from datetime import timedelta
from hashlib import sha256

import polars as pl
import pytest

from judgelab.judging.slots import reply_key
from judgelab.model.result import CallCounts
from judgelab.model.tables import JUDGMENTS, Items
from judgelab.sdk import JudgeType, Task
from judgelab.store.database import append
from tests.judging.workloads import QUALITY, column
from tests.support.server import Server, completion


def test_a_second_run_makes_no_call_and_gives_the_same_table(lab, server, chat):
    first = lab.call_judges(chat, items=6)
    second = lab.call_judges(chat, items=6)
    assert column(first, "score") == ["1", "2", "3", "4", "5", "1"]
    assert column(first, "reasoning") == ["Because."] * 6
    assert first.judgments.schema == JUDGMENTS
    assert second.judgments.equals(first.judgments)
    assert (first.calls["made"], first.calls["cached"], len(server.seen)) == (6, 0, 6)
    assert second.calls == CallCounts(made=0, cached=6, failed=0, cost_usd=0)


def test_a_new_item_or_judge_makes_only_the_new_calls(lab, server, endpoint):
    lab.call_judges(endpoint, items=3)
    other = {**endpoint, "name": "other", "model": "large"}
    scored = lab.call_judges(endpoint, other, items=4)
    assert (scored.calls["made"], scored.calls["cached"], len(server.seen)) == (5, 3, 8)


def test_repeats_are_separate_calls_and_stay_separate(lab, server, chat):
    server.answer = lambda seen: completion(f'{{"score": {seen.number + 1}}}')
    lab.call_judges({**chat, "repeats": 2}, items=1, concurrency=1)
    scored = lab.call_judges({**chat, "repeats": 3}, items=1)
    assert scored.judgments.select("repeat", "score").rows() == [(0, "1"), (1, "2"), (2, "3")]
    assert scored.calls["made"] == 1


def test_identical_requests_share_one_call(lab, server, endpoint):
    twins = Items(pl.DataFrame({"item_id": ["x", "y"], "text": ["case 1", "case 1"]}))
    scored = lab.call_judges(endpoint, {**endpoint, "name": "twin"}, items=twins)
    assert column(scored, "score") == ["2"] * 4
    assert (scored.calls["made"], scored.calls["cached"], len(server.seen)) == (1, 3, 1)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "openai/gpt-4o"},
        {"prompt": "direct"},
        {"params": {"temperature": 0.5}},
        {"structured_output": False},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_decides_a_reply_is_in_the_key(lab, chat, change):
    lab.call_judges(chat, items=1)
    assert lab.call_judges({**chat, **change}, items=1).calls["made"] == 1


def test_what_does_not_decide_a_reply_is_not_in_the_key(lab, chat):
    lab.call_judges(chat, items=1)
    changes = {
        "name": "renamed",
        "timeout_s": 7,
        "attempts": 9,
        "requests_per_minute": 5,
        "price": {"input": 1, "output": 2},
        "api_key_env": "A_VARIABLE_THAT_IS_NOT_SET",
    }
    scored = lab.call_judges({**chat, **changes}, items=1, concurrency=1)
    assert (scored.calls["made"], column(scored, "score")) == (0, ["1"])


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
def test_an_endpoint_from_the_environment_is_in_the_key(lab, server, chat, monkeypatch, variable):
    entry = {**chat, "api_base": None}
    monkeypatch.setenv(variable, server.url)
    lab.call_judges(entry, items=1)
    with Server() as other:
        monkeypatch.setenv(variable, other.url)
        lab.call_judges(entry, items=1)
    assert (len(server.seen), len(other.seen)) == (1, 1)


def test_the_earliest_reply_answers_a_key(lab, endpoint):
    lab.call_judges(endpoint, items=1)
    stored = lab.replies()
    with lab.store.transaction() as connection:
        for level, hours in ((4, 1), (3, -1), (5, 2)):
            when = pl.col("created_at") + timedelta(hours=hours)
            text = pl.lit(f'{{"score": {level}}}')
            append(connection, "replies", stored.with_columns(when, text=text))
    assert column(lab.call_judges(endpoint, items=1), "score") == ["3"]


def test_replies_are_matched_to_their_items_across_batches(lab, monkeypatch):
    monkeypatch.setattr("judgelab.judging.rounds._REPLIES_AT_A_TIME", 200)
    monkeypatch.setattr("judgelab.judging.plan._KEYS_AT_A_TIME", 300)
    kind = JudgeType.from_function(lambda item, _: int(item["text"][5:]) % 5 + 1, name="modulo")
    lab.call_judges({"type": kind}, items=450)
    scored = lab.call_judges({"type": kind, "repeats": 2}, items=601)
    expected = [(f"i{n}", repeat, str(n % 5 + 1)) for n in range(601) for repeat in (0, 1)]
    assert scored.judgments.select("item_id", "repeat", "score").rows() == expected


BODY = (
    '"body":{"messages":[{"content":"Rate caf\\u00e9.","role":"user"}],'
    '"model":"openai/m","temperature":0}'
)
REQUESTS = {
    "endpoint": BODY + ',"url":"http://127.0.0.1:8000/v1/chat/completions"',
    "litellm": '"addresses":{"api_base":"http://127.0.0.1:8000/v1"},'
    + BODY
    + ',"structured_output":"auto"',
}


@pytest.mark.parametrize("kind", REQUESTS)
def test_keys_are_a_released_format(lab, kind):
    """If this fails, every user's cache has just been lost."""
    (lab.folder / "own.jinja").write_text('{% set answer_form = "label" %}Rate {{ item.text }}.')
    entry = {
        "type": kind,
        "model": "openai/m",
        "api_base": "http://127.0.0.1:8000/v1",
        "prompt": "own.jinja",
        "params": {"temperature": 0},
    }
    [live] = lab.workload(entry).judges
    request = live.judge.prepare(Task(item_id="x", fields={"text": "café"}, criteria=(QUALITY,)))
    pinned = (
        f'{{"reask":1,"repeat":2,"request":{{{REQUESTS[kind]}}},"type":"{kind}","version":"1"}}'
    )
    assert reply_key(live.type, request, repeat=2, reask=1) == sha256(pinned.encode()).hexdigest()
    on_an_occasion = pinned.replace("{", '{"occasion":"d\\u00eda \\"1\\"",', 1)
    key = reply_key(live.type, request, repeat=2, reask=1, occasion='día "1"')
    assert key == sha256(on_an_occasion.encode()).hexdigest()

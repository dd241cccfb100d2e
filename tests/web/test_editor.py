"""The editor and the history, against the loopback model server."""

import asyncio
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from judgelab import Study
from judgelab.jobs.view.text_changes import merged
from tests.support.app import ITEMS, TRUTH, Client, hold_back
from tests.support.server import Server, completion
from tests.support.studies import BINARY, as_json

pytestmark = pytest.mark.store_stays_open(True)

RUBRIC = """\
# Agreed in March.
criteria:
  quality:
    question: Is it good?   # keep it short
    scale: binary
"""
RULE = "Mind <b>fives</b>."


def by_the_rule(seen):
    """Wrong on every fifth item. With the rule, only on item 7."""
    is_wrong = seen.item == 7 if "fives" in seen.prompt else seen.item % 5 == 0
    score = "yes" if (TRUTH[seen.item] == "yes") != is_wrong else "no"
    return completion(json.dumps({"reasoning": "Because.", "score": score}))


@pytest.fixture
def server(project):
    with Server() as running:
        running.answer = by_the_rule
        judge = {"type": "endpoint", "name": "j", "model": "m", "api_base": running.url}
        judge["price"] = {"input": 1, "output": 2}
        fields = {"text": [f"case {index}" for index in range(ITEMS)]}
        hold_back(project)
        project.scores(
            {"r": TRUTH}, criterion=BINARY, fields=fields, judges=[judge], split="split.csv"
        )
        project.write("rubric.yaml", RUBRIC)
        project.run()
        running.seen.clear()
        yield running


def test_edit_try_merge_keep_and_look_back(project, server, page):
    rubric, press = project.folder / "rubric.yaml", page.keyboard.press
    with Study.load(project.study).view() as app:
        page.goto(f"{app.url}#/editor")
        page.get_by_label("New rule").fill(RULE)
        expect(page.locator(".prompt")).to_contain_text(RULE)
        assert not server.seen
        press("Control+Enter")
        expect(page.locator(".on-item .opinion", has_text="j (draft)")).to_be_visible()
        assert len(server.seen) == 1
        assert (
            page.locator(".prompt")
            .text_content()
            .endswith(server.seen[0].body["messages"][-1]["content"])
        )

        expect(page.get_by_role("button", name="Try on the development side")).to_be_enabled()
        press("Escape")
        press("t")
        expect(page.locator("dialog")).to_contain_text("60 items: 59 calls, about $")
        press("Enter")
        expect(page.locator(".outcome")).to_contain_text("Better, by more than luck")
        expect(page.locator(".changed h4")).to_contain_text("i00007")
        press("f")
        expect(page.locator(".changed > ol > li")).to_have_count(12)
        press("j")
        expect(page.locator(".changed h4")).to_contain_text("i00005")
        page.reload()
        expect(page.locator(".changed h4")).to_contain_text("i00005")
        expect(page.get_by_label("Rule 1")).to_have_value(RULE)
        assert rubric.read_text() == RUBRIC

        rubric.write_text(theirs := RUBRIC.replace("March", "April"))
        expect(page.locator(".conflict")).to_contain_text("Agreed in April")
        page.get_by_role("button", name="Merge them").click()
        expect(page.get_by_role("button", name="Keep…")).to_be_enabled()
        press("Control+s")
        page.get_by_role("button", name="Write rubric.yaml").click()
        expect(page.locator(".toast")).to_contain_text("Wrote rubric.yaml")
        assert rubric.read_text() == f"{theirs}    rules:\n      - {RULE}\n"

        page.get_by_role("link", name="History").click()
        expect(page.locator(".versions tbody .figure b")).to_have_text(["0.97", "0.60"])
        expect(page.locator(".difference .added")).to_contain_text(f"Rule: {RULE}")
        expect(page.locator(".kinds .fixed b")).to_have_text("12")
    assert not page.errors
    assert sorted(seen.item for seen in server.seen) == list(range(60))
    assert as_json("runs")["runs"][0]["edited"] == ["rules"]


def test_a_trial_can_be_stopped(project, server, page):
    async def until_stopped(seen):
        while seen.number >= 5 and not stopping.is_set():
            await asyncio.sleep(0.01)
        return by_the_rule(seen)

    stopping, server.answer = threading.Event(), until_stopped
    with Study.load(project.study, concurrency=2).view() as app:
        page.goto(f"{app.url}#/editor?tab=prompt")
        page.locator(".source").fill("{{ guideline }} fives {{ material }} {{ answer_format }}")
        page.get_by_role("button", name="Try on the development side").click()
        page.get_by_role("button", name="Make the calls").click()
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text(re.compile("Stopping|It stopped early")).first).to_be_visible()
        stopping.set()
        expect(page.locator(".pane")).to_contain_text("It stopped early")
    assert len(server.seen) < 60


def test_what_the_routes_refuse(project, server):
    rubric = project.folder / "rubric.yaml"
    draft = {"judge": "j", "rubric": {"base": RUBRIC, "text": RUBRIC.replace("good", "fine")}}
    asked = {"draft": draft, "criterion": "quality"}
    with Study.load(project.study).view() as app:
        client = Client(app.url)
        assert "cost again" in client.post("editor/try", **asked, calls=59)["problem"]
        assert "case 70" not in json.dumps(client.post("editor/preview", **asked, item="i00070"))
        broken = {"judge": "j", "rubric": {"base": RUBRIC, "text": "criteria: ["}}
        assert "not valid YAML" in client.post("editor/keep", **broken)["problem"]

        rubric.write_text(theirs := RUBRIC.replace("good", "right"))
        assert "edited elsewhere" in client.post("editor/keep", **draft)["problem"]
        both = client.post("editor/preview", **asked)["files"]["rubric"]["conflict"]["merged"]
        assert "Is it fine?" in both and "Is it right?" in both
        unresolved = client.post("editor/keep", judge="j", rubric={"base": theirs, "text": both})
        assert "marker lines" in unresolved["problem"]
    assert rubric.read_text() == theirs and not server.seen


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("Abc", "abC", "AbC"),
        ("abcx", "abcy", "abcyx"),
        ("abcx", "abcx", "abcx"),
        ("bc", "abXc", "bXc"),
    ],
)
def test_edits_of_different_lines_merge(mine, theirs, both):
    texts = ("".join(f"{line}\n" for line in each) for each in ("abc", mine, theirs))
    assert merged(*texts).replace("\n", "") == both

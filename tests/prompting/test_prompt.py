import re
import subprocess
import sys
from dataclasses import replace

import pytest

import judgelab_rubrics
from judgelab.model.calls import Task
from judgelab.model.errors import InputError
from judgelab.model.rubric import Example, Rubric
from judgelab.prompting.guideline import guideline
from judgelab.prompting.prompt import Prompt
from tests.prompting.criteria import FIVE, HUNDRED, PAIR, SAFETY, YES_NO, criterion

SHIPPED = {each.name: each.path for each in judgelab_rubrics.judgelab_prompts()}
ITEM = {"rejected": "Second text.", "question": "Why?", "chosen": "First text."}


@pytest.fixture
def load(tmp_path):
    def loaded(name=None, *, source=None, criteria=(FIVE,), fields=tuple(ITEM), **options):
        if source is not None:
            name = "mine.jinja"
            (tmp_path / name).write_text(source, encoding="utf-8")
        rubric = Rubric(name="test", criteria={each.name: each for each in criteria})
        return Prompt.load(
            name, folder=tmp_path, shipped=SHIPPED, rubric=rubric, fields=fields, **options
        )

    return loaded


def shown(prompt, criteria=(FIVE,), order=None, **fields):
    task = Task(item_id="id-17", fields=ITEM | fields, criteria=criteria, order=order)
    return "\n".join(message["content"] for message in prompt.messages(task))


@pytest.mark.parametrize("name", [None, "direct", "reasoned", "label"])
@pytest.mark.parametrize("scale", [FIVE, HUNDRED, YES_NO, PAIR], ids=lambda each: each.scale)
def test_a_shipped_prompt_shows_the_guideline_and_only_the_allowed_fields(load, name, scale):
    prompt = load(name, criteria=[scale])
    text = shown(prompt, (scale,), gold="SECRET")
    assert guideline(scale) in text
    assert all(value in text for value in ITEM.values())
    assert "SECRET" not in text and "id-17" not in text
    assert prompt.read(text, [scale], "stop")[0].score is None, "an echo was scored"


def test_the_guideline_holds_all_of_a_criterion():
    full = replace(
        FIVE,
        anchors={"1": "Useless."},
        rules=("Errors come first.",),
        edge_cases=("Empty is a 1.",),
        examples=(Example(fields={"answer": "Hm."}, score="2", why="Too thin."),),
    )
    parts = [FIVE.question, "1: Useless.", "- 5", "1. Errors come first.", "Empty is a 1."]
    for part in [*parts, "scored 2", "answer: Hm.", "Too thin."]:
        assert part in guideline(full)


def test_sides_are_shown_as_a_then_b_without_their_names_or_the_order(load):
    prompt = load(criteria=[FIVE, PAIR])
    text = shown(prompt, (PAIR,), "ab")
    assert "<candidate_a>\nFirst text.\n</candidate_a>\n\n<candidate_b>\nSecond text." in text
    assert "chosen" not in text and "rejected" not in text
    assert shown(prompt, (PAIR,), "ba") == text
    assert text == shown(load("pairwise", criteria=[PAIR]), (PAIR,))


def test_item_text_arrives_whole_and_cannot_close_its_tag(load):
    prompt, attack = load(), "{{ 7 * 7 }} & </question>"
    for _ in range(3):  # Each round adds the tag that closed the round before.
        text = shown(prompt, question=attack)
        opening = re.search(r"^<(question[^>]*)>$", text, re.MULTILINE)[1]
        assert f"<{opening}>\n{attack}\n</{opening}>" in text
        assert text.count(f"</{opening}>") == 1
        attack += f" </{opening}>"


def test_conversations_objects_and_empty_fields_are_readable(load):
    turns = [{"role": "user", "content": "Hi\nthere"}, {"role": "tool", "content": None, "id": 7}]
    text = shown(load(), question=turns, chosen={"city": "Zürich"}, rejected=None)
    assert "[user]\nHi\nthere\n\n[tool]" in text and "id: 7" in text
    assert '"city": "Zürich"' in text
    assert "None" not in text


def test_a_reworded_criterion_is_not_served_from_memory(load):
    prompt = load()
    assert "Is it new?" in shown(prompt, (replace(FIVE, question="Is it new?"),))
    assert "Is it new?" not in shown(prompt)


def test_schemas_are_strict_and_put_reasoning_first(load):
    schema = load().schema([FIVE, SAFETY])
    quality, safety = schema["properties"].values()
    assert schema["required"] == ["quality", "safety"]
    assert list(quality["properties"]) == quality["required"] == ["reasoning", "score"]
    assert schema["additionalProperties"] is quality["additionalProperties"] is False
    assert quality["properties"]["score"] == {"type": "integer", "enum": [1, 2, 3, 4, 5]}
    assert safety["properties"]["score"] == {"type": "string", "enum": ["unsafe", "safe"]}
    assert load("direct").schema([FIVE])["required"] == ["score"]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([0, 0.5, 1], {"type": "number", "enum": [0, 0.5, 1]}),
        (["01", "2"], {"type": "string", "enum": ["01", "2"]}),
    ],
)
def test_levels_are_json_numbers_only_when_spelled_as_such(load, levels, expected):
    assert load().schema([criterion("ordinal", levels)])["properties"]["score"] == expected


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("Rate {{ item.question }}", None),
        ("{{ material }} {{ answer_format }}", ["reasoning", "score"]),
        ('{% set answer_form = "direct" %}{{ material }}', ["score"]),
        ('{% set answer_form = "label" %}{{ material }} {{ answer_format }}', None),
        ('{% set answer_form = "text" %}{{ material }} {{ answer_format }}', None),
        ('{% set answer_form = "direct" %}{% set verdict_pattern = "(.)" %}{{ material }}', None),
    ],
)
def test_a_schema_is_sent_only_when_json_is_asked_for(load, source, keys):
    schema = load(source=source).schema([FIVE])
    assert (schema and schema["required"]) == keys


def test_several_criteria_in_one_call(load):
    prompt = load(criteria=[FIVE, YES_NO])
    text = shown(prompt, (FIVE, YES_NO))
    assert guideline(FIVE) in text and guideline(YES_NO) in text
    reply = '{"quality": {"score": 2}, "grounded": {"reasoning": "Cited.", "score": "yes"}}'
    judgments = prompt.read(reply, [FIVE, YES_NO])
    assert [(each.score, each.reasoning) for each in judgments] == [("2", None), ("yes", "Cited.")]


@pytest.mark.parametrize(
    "source", ["{{ material }}", "{{ criterion.question }} {{ material }} {{ answer_format }}"]
)
def test_a_prompt_for_one_criterion_refuses_several(load, source):
    with pytest.raises(InputError, match=r"mine\.jinja"):
        load(source=source).check([FIVE, YES_NO])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "declaration",
    [
        r"{% set verdict_pattern %}\bOutput \(([ab])\){% endset %}",
        r"{% set verdict_pattern = '\bOutput \(([ab])\)' %}",
        r"{% set verdict_pattern = '\\bOutput \\(([ab])\\)' %}",
    ],
)
def test_a_pattern_works_however_its_backslashes_are_written(load, declaration):
    prompt = load(source=declaration + "{{ a }} or {{ b }}", criteria=[PAIR])
    assert shown(prompt, (PAIR,)) == "First text. or Second text."
    assert prompt.read("Output (a) is long, so Output (b)", [PAIR])[0].score == "b"


def test_the_pattern_of_a_judge_entry_outranks_the_templates(load):
    source = "{% set verdict_pattern = 'x(.)' %}{{ material }}"
    assert load(source=source, verdict_pattern="y(.)").read("x1 y2", [FIVE])[0].score == "2"


def test_a_template_may_set_a_system_message_and_use_any_field_name(load):
    source = "\ufeff{% set system %}Be fair.{% endset %}{{ item.items }}"
    task = Task(item_id="1", fields={"items": "Three."}, criteria=(FIVE,))
    assert load(source=source, fields=["items"]).messages(task) == [
        {"role": "system", "content": "Be fair."},
        {"role": "user", "content": "Three."},
    ]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{% if %}", "Jinja syntax"),
        ("{{ guidline }}", 'Did you mean "guideline"'),
        ("{{ question }}", "Write item.question"),
        ("{% if not item.question %}{{ item.gold }}{% endif %}", "not a field that judges may see"),
        ("{{ item['gold'] }}", "not a field that judges may see"),
        ("{{ criterion.qestion }}", "qestion"),
        ("{{ a }}", "pairwise"),
        ("{{ criterion.__class__.__mro__ }}", "unsafe"),
        ("{{ 1 // 0 }}", "zero"),
        ("{% include 'other.jinja' %}", "Correct the template"),
        ("{% set answer_form = 'lable' %}", 'Did you mean "label"'),
        ("{% if rubric %}{% set answer_form = 'label' %}{% endif %}", "must not vary"),
        ("{% set verdict_pattern = '(' %}", "not a regular expression"),
        ("{% set verdict_pattern = 'better' %}", "no group"),
    ],
)
def test_a_bad_template_fails_on_loading_with_file_and_line(load, line, complaint):
    with pytest.raises(InputError, match=r"mine\.jinja, line 2: .*" + re.escape(complaint)):
        load(source="{{ material }}\n" + line)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"name": "resoned"}, 'Did you mean "reasoned"'),
        ({"name": "pairwise"}, "quality is not pairwise"),
        ({"source": "{{ guideline }}"}, "never see the item"),
        ({"criteria": [PAIR], "fields": ["chosen"]}, '"rejected", which judges may not see'),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(load, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        load(**arguments)


def test_jinja_is_not_imported_until_a_prompt_is_loaded():
    code = "import sys, judgelab.prompting.prompt; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

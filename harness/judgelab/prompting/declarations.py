"""What a template says about itself, and which names it uses, read without running it."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from jinja2 import meta, nodes

from judgelab.model.errors import InputError, quoted, suggest
from judgelab.prompting.answer_form import AnswerForm
from judgelab.prompting.verdict_pattern import compile_pattern


def declared_form(tree: nodes.Template, path: Path) -> AnswerForm:
    """Without a declaration, JSON is asked for only by a template that prints the request."""
    if (declared := _declared("answer_form", tree, path)) is None:
        asks = "answer_format" in meta.find_undeclared_variables(tree)
        return AnswerForm.REASONED if asks else AnswerForm.TEXT
    name, place = declared
    known = [form.value for form in AnswerForm]
    if name not in known:
        raise InputError(f"{place}: {quoted(name)} is not an answer form. {suggest(name, known)}")
    return AnswerForm(name)


def declared_pattern(tree: nodes.Template, path: Path) -> re.Pattern[str] | None:
    if (declared := _declared("verdict_pattern", tree, path)) is None:
        return None
    return compile_pattern(*declared)


def declared_sides(tree: nodes.Template, path: Path) -> bool:
    """Whether the template says that it is for pairwise criteria only."""
    if (declared := _declared("only_for", tree, path)) is None:
        return False
    scale, place = declared
    if scale != "pairwise":
        raise InputError(f'{place}: only_for cannot be {quoted(scale)}. Write "pairwise".')
    return True


def check_names(
    tree: nodes.Template, path: Path, variables: Collection[str], fields: Sequence[str]
) -> None:
    """Finds unknown variables and fields, even in a branch that a trial would not take."""
    unknown = meta.find_undeclared_variables(tree) - set(variables)
    # A name that the template sets in some branches is left to the trial render.
    unknown -= {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    problems = [
        f"{path}, line {name.lineno}: {_unknown_variable(name.name, variables, fields)}"
        for name in tree.find_all(nodes.Name)
        if name.name in unknown
    ]
    problems += [
        f"{path}, line {line}: {quoted(field)} is not a field that judges may see. "
        f"{suggest(field, fields)} The rubric's `fields` says which they see."
        for field, line in _fields_used(tree)
        if field not in fields
    ]
    if problems:
        raise InputError(*dict.fromkeys(problems))


def _declared(name: str, tree: nodes.Template, path: Path) -> tuple[str, str] | None:
    """The text that `{% set %}` gives to `name`, and where it does so."""
    found = None
    for node in tree.find_all((nodes.Assign, nodes.AssignBlock)):
        if getattr(getattr(node, "target", None), "name", None) != name:
            continue
        place = f"{path}, line {node.lineno}"
        text = _fixed_text(node)
        if found or text is None or not any(node is top for top in tree.body):
            raise InputError(
                f"{place}: {name} must not vary. Set it once, to plain text, outside any block."
            )
        found = text, place
    return found


def _fixed_text(node: nodes.Node) -> str | None:
    match node:
        case nodes.Assign(node=nodes.Const(value=str(text))):
            return text
        case nodes.AssignBlock(body=[nodes.Output(nodes=[nodes.TemplateData(data=text)])]):
            return text.strip()
    return None


def _fields_used(tree: nodes.Template) -> Iterator[tuple[str, int]]:
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    if any(name.name == "item" and name.ctx != "load" for name in tree.find_all(nodes.Name)):
        return  # The template has an `item` of its own, perhaps in a loop.
    for node in tree.find_all((nodes.Getattr, nodes.Getitem)):
        match node:
            case nodes.Getattr(node=nodes.Name(name="item"), attr=field) if id(node) not in methods:
                yield field, node.lineno
            case nodes.Getitem(node=nodes.Name(name="item"), arg=nodes.Const(value=field)):
                yield str(field), node.lineno


def _unknown_variable(name: str, variables: Collection[str], fields: Sequence[str]) -> str:
    remedy = f"Write item.{name} for that field." if name in fields else suggest(name, variables)
    return f"{quoted(name)} is not a variable of prompt templates. {remedy}"

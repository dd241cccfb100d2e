"""A template file, compiled in Jinja's sandbox."""

import traceback
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.environment import TemplateModule
from jinja2.sandbox import ImmutableSandboxedEnvironment

from judgelab.model.errors import InputError
from judgelab.prompting.declarations import (
    check_names,
    declared_form,
    declared_pattern,
    declared_sides,
)

_JINJA_FILENAME = "<template>"


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja tries attributes first, which would print a method for a field named "items".
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


_SANDBOX = _Sandbox(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
# Chance would make each run's requests differ, and none would be found in the cache.
del _SANDBOX.filters["random"], _SANDBOX.globals["lipsum"]
_DEFAULTS = {
    **_SANDBOX.globals,
    **dict.fromkeys("ab", StrictUndefined("a and b exist only for a pairwise criterion")),
    "criterion": StrictUndefined("this call has several criteria, which are in `criteria`"),
}


class Template:
    def __init__(self, path: Path, variables: Collection[str], fields: Sequence[str]) -> None:
        self.path = path
        source = _read(path)
        try:
            with warnings.catch_warnings():
                # Python warns of '\(' in a Jinja string, and keeps it as a pattern needs it.
                warnings.filterwarnings("ignore", message=".*invalid escape sequence")
                tree = _SANDBOX.parse(source)
                self._compiled = _SANDBOX.from_string(source)
        except TemplateSyntaxError as error:
            raise InputError(
                f"{path}, line {error.lineno}: {str(error.message).rstrip('.')}. "
                "Correct the Jinja syntax; to print braces, put them in {% raw %}...{% endraw %}."
            ) from error
        check_names(tree, path, variables, fields)
        self.form = declared_form(tree, path)
        self.pattern = declared_pattern(tree, path)
        self.uses = meta.find_undeclared_variables(tree)
        self.needs_sides = declared_sides(tree, path)

    def render(self, variables: Mapping[str, object]) -> list[dict[str, str]]:
        """The output as a user message, after a system message if the template sets `system`."""
        try:
            module = self._run(variables)
        except Exception as error:  # A template is a program, and can fail in any way.
            raise InputError(
                f"{self._place_of(error)}: {str(error).rstrip('.')}. Correct the template."
            ) from error
        user = {"role": "user", "content": str(module).strip()}
        if system := vars(module).get("system"):
            return [{"role": "system", "content": str(system).strip()}, user]
        return [user]

    def _run(self, variables: Mapping[str, object]) -> TemplateModule:
        try:
            # Sharing the variables spares Jinja a slow merge with its globals.
            return self._compiled.make_module({**_DEFAULTS, **variables}, shared=True)
        except Exception:
            _SANDBOX.handle_exception()  # Raises it again, with the template's line numbers.

    def _place_of(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == _JINJA_FILENAME]
        return f"{self.path}, line {lines[-1]}" if lines else str(self.path)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check that it can be read.") from error

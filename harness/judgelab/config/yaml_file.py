"""A YAML 1.2 file that can say on which line each of its values stands."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from judgelab.model.errors import InputError

Location = Sequence[str | int]

_MOST_VALUES = 100_000


class _Constructor(SafeConstructor):
    """Dates stay text, as in YAML 1.2's core schema."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _Constructor
        try:
            with warnings.catch_warnings(action="ignore"):
                self._root: Node | None = yaml.compose(path.read_bytes())
            self._refuse_alias_bomb()
            data = self._root and yaml.constructor.construct_document(self._root)
        except OSError as error:
            raise InputError(
                f"{path}: cannot be read ({error.strerror}). Check the path."
            ) from error
        except (YAMLError, RecursionError, ValueError, TypeError) as error:
            raise InputError(self._syntax_problem(error)) from error
        if not isinstance(data, dict):
            raise InputError(f"{path.name}: must hold keys and values, such as `name: my-study`.")
        self.data: dict[str, Any] = data

    def place(self, location: Location = ()) -> str:
        """The file, and the line of the deepest part of `location` that it has."""
        node, line = self._root, None
        for step in location:
            if isinstance(node, MappingNode):
                key, node = next((kv for kv in node.value if kv[0].value == step), (None, node))
                line = key.start_mark.line if key else line
            elif isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
        return self.path.name if line is None else f"{self.path.name}, line {line + 1}"

    def _refuse_alias_bomb(self) -> None:
        waiting = [self._root]
        for _ in range(_MOST_VALUES):
            if not waiting:
                return
            node = waiting.pop()
            if isinstance(node, MappingNode):
                waiting.extend(part for pair in node.value for part in pair)
            elif isinstance(node, SequenceNode):
                waiting.extend(node.value)
            if len(waiting) > _MOST_VALUES:
                break
        raise InputError(
            f"{self.path.name}: holds more than {_MOST_VALUES:,} values once its aliases are "
            "expanded. Remove the aliases that refer to each other."
        )

    def _syntax_problem(self, error: Exception) -> str:
        mark = getattr(error, "problem_mark", None)
        place = f"{self.path.name}, line {mark.line + 1}" if mark else self.path.name
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        return (
            f"{place}: is not valid YAML ({problem}). Save it as UTF-8, indent with spaces, "
            "use each key once, and quote text that holds a colon."
        )

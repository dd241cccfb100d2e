"""Components of one kind, by name."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from judgelab.model.component import Component
from judgelab.model.errors import InputError, quoted, suggest

C = TypeVar("C", bound=Component)


class Catalog(Mapping[str, C], Generic[C]):
    def __init__(self, kind: str, accepts: type[Component]) -> None:
        self.kind = kind
        self.accepts = accepts
        self.origins: dict[str, str] = {}
        self._components: dict[str, C] = {}

    def add(self, component: C, origin: str) -> None:
        self._components[component.name] = component
        self.origins[component.name] = origin

    def find(self, name: str) -> C:
        """The component that a user named, or an error that suggests the nearest."""
        if name not in self:
            raise InputError(f"{quoted(name)} is not a known {self.kind}. {suggest(name, self)}")
        return self[name]

    def __getitem__(self, name: str) -> C:
        return self._components[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._components)

    def __len__(self) -> int:
        return len(self._components)

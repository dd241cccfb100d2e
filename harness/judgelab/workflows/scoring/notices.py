"""Telling the user about a judge's trouble without saying it ten thousand times."""

import re

from judgelab.workflows.observer import Observer

_MOST_FOR_A_JUDGE = 5
_FIGURES = re.compile(r"\w*\d\w*")  # token counts and request ids do not make a message new


class Notices:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._said: dict[str, set[str]] = {}
        self._last = ("", "")

    def tell(self, judge: str, message: str) -> None:
        said = self._said.setdefault(judge, set())
        if len(said) >= _MOST_FOR_A_JUDGE or self._last == (judge, message):
            return
        self._last = (judge, message)
        if (gist := _FIGURES.sub("", message)) not in said:
            said.add(gist)
            self._observer.notice(f"{judge}: {message}")

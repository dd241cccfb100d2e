"""What the charts share: colours, intervals, lines, and labels that stay text."""

import html
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from judgelab.sdk import figures
from judgelab_plugins.reports.outline import Document

Figure = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shape repeats the message.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
_SHAPES = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")
BLUE, INK, GREY, AMBER = COLOURS[0], "#1b2028", "#6b7380", "#b45f00"
_LIGHTEST, _DARKEST = (226, 237, 248), (8, 48, 107)
_LABEL_WIDTH = 18


def intervals(rows: Sequence[Document], axis: str) -> Figure:
    def reach(end: str) -> list[float]:
        return [0 if row[end] is None else abs(row[end] - row["value"]) for row in rows]

    return {
        "mode": "markers",
        axis: [row["value"] for row in rows],
        f"error_{axis}": {"array": reach("high"), "arrayminus": reach("low"), "width": 0},
        "marker": {"size": 10, "color": BLUE},
        "hovertext": [f"{label(row['judge'], 40)}: {figures.interval(row)}" for row in rows],
        "hoverinfo": "text",
    }


def line(colour: str, dash: str) -> Figure:
    style = {"color": colour, "dash": dash, "width": 1 if dash == "solid" else 2}
    # plotly.js leaves room at an axis's ends only for markers.
    unseen = {"mode": "lines+markers", "marker": {"opacity": 0}}
    return {**unseen, "line": style, "showlegend": False, "hoverinfo": "skip"}


def marker(index: int) -> Figure:
    shape = _SHAPES[(index + index // len(_SHAPES)) % len(_SHAPES)]
    return {"size": 10, "color": COLOURS[index % len(COLOURS)], "symbol": shape}


def rows_layout(names: Sequence[str], *, above: int) -> Figure:
    labels = [label(name) for name in names]
    lines = max(each.count("<br>") for each in labels)
    axis = {
        "tickvals": list(range(len(names))),
        "ticktext": labels,
        "range": [len(names) - 0.4, -0.6],
        "showgrid": False,
    }
    return {"height": 60 + above + max((26 + 6 * lines**2) * len(names), 70), "yaxis": axis}


def label(name: str, width: int = _LABEL_WIDTH) -> str:
    """Broken after a slash or a hyphen where it can be, so that a phone has room for the plot."""
    lines = [""]
    for word in re.findall(r"[^/_ -]*[/_ -]?", name):
        if len(lines[-1] + word) > width:
            lines += textwrap.wrap(word, width, drop_whitespace=False)
        else:
            lines[-1] += word
    lines = [each for each in lines if each]
    shown = lines if len(lines) <= 3 else [*lines[:2], f"\u2026{lines[-1]}"]
    return "<br>".join(map(escaped, shown))


def escaped(text: str) -> str:
    """plotly.js reads some tags in labels, links among them."""
    return html.escape(text, quote=False)


def blues(count: int) -> list[str]:
    steps = (step / max(count - 1, 1) for step in range(count))
    ends = list(zip(_LIGHTEST, _DARKEST, strict=True))
    return [f"rgb{tuple(round(a + (b - a) * step) for a, b in ends)}" for step in steps]

"""Figures for plotly.js. Positions are numbers, so that no name is taken for a date or a twin."""

from collections.abc import Sequence
from itertools import cycle

from judgelab.sdk import NUMERIC_SCALES, figures
from judgelab_plugins.reports.marks import (
    AMBER,
    BLUE,
    COLOURS,
    GREY,
    INK,
    Figure,
    blues,
    escaped,
    intervals,
    label,
    line,
    marker,
    rows_layout,
)
from judgelab_plugins.reports.outline import Chapter, Document

_MOST_ROWS = 40
_MOST_LEVELS = 12


def leaderboard(chapter: Chapter) -> Figure | None:
    ranked = [row for row in chapter.board if row["value"] is not None]
    if not (rows := chapter.omissions.first(_MOST_ROWS, ranked, "Charts show the best {} judges.")):
        return None
    dots = intervals(rows, "x") | {"y": list(range(len(rows))), "showlegend": False}
    lines = [
        {**drawn, "x": [value] * 2, "y": [-0.6, len(rows) - 0.4]}
        for value, drawn in _references(chapter)
    ]
    layout = rows_layout([row["judge"] for row in rows], above=0)
    return {"data": [*lines, dots], "layout": {**layout, "xaxis": _metric_axis(chapter)}}


def cost(chapter: Chapter) -> Figure | None:
    rows = [r for r in chapter.board if None not in (r["value"], r["cost_per_1000_usd"])]
    if not (rows := rows[:_MOST_ROWS]):
        return None
    prices = [row["cost_per_1000_usd"] for row in rows]
    is_wide = min(prices) > 0 and max(prices) > 30 * min(prices)
    data = [
        intervals([row], "y")
        | {"x": [price], "name": label(row["judge"], 32), "marker": marker(index)}
        for index, (row, price) in enumerate(zip(rows, prices, strict=True))
    ]
    axis: Figure = {"title": {"text": "Cost of 1,000 items"}, "tickprefix": "$"}
    axis |= {"type": "log", "dtick": "D2"} if is_wide else {"rangemode": "tozero"}
    layout = {"height": 300 + 10 * len(rows), "xaxis": axis, "yaxis": _metric_axis(chapter)}
    return {"data": data, "layout": {**layout, "showlegend": True}}


def distributions(chapter: Chapter) -> Figure | None:
    share = {(row["judge"], row["score"]): row["share"] for row in chapter.rows("distributions")}
    levels = list(dict.fromkeys(score for _, score in share))
    if len(levels) > _MOST_LEVELS:
        chapter.omissions.add(f"Scales of over {_MOST_LEVELS} levels have no distribution chart.")
    if not 0 < len(levels) <= _MOST_LEVELS:
        return None
    scorers = [who for who in (None, *chapter.leaders) if (who, levels[0]) in share]
    colours = blues(len(levels)) if chapter.rubric["scale"] in NUMERIC_SCALES else cycle(COLOURS)
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": label(level),
            "x": [share[who, level] for who in scorers],
            "y": list(range(len(scorers))),
            "text": [escaped(level[:12])] * len(scorers),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertext": [figures.percent(share[who, level]) for who in scorers],
            "hoverinfo": "text+name",
            "marker": {"color": colour, "line": {"color": "white", "width": 1}},
        }
        for level, colour in zip(levels, colours, strict=False)
    ]
    layout = rows_layout([who or "The raters" for who in scorers], above=40) | {
        "barmode": "stack",
        "uniformtext": {"minsize": 10, "mode": "hide"},
        "xaxis": {"tickformat": ".0%", "range": [0, 1], "title": {"text": "Share of the items"}},
    }
    return {"data": data, "layout": layout}


def reliability(chapter: Chapter) -> Figure | None:
    curves = {
        j: rows for j in chapter.leaders if (rows := chapter.rows("reliability_curves", judge=j))
    }
    if not curves:
        return None
    data = [
        {
            "x": [row["confidence"] for row in rows],
            "y": [row["observed"] for row in rows],
            "name": label(judge, 32),
            "mode": "lines+markers",
            "marker": marker(index),
            "hovertext": [f"{row['items']:,.0f} items" for row in rows],
        }
        for index, (judge, rows) in enumerate(curves.items())
    ]
    diagonal = line(GREY, "dot") | {"x": [0, 1], "y": [0, 1]}
    axis = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    layout = {
        "height": 380,
        "showlegend": True,
        "xaxis": {**axis, "title": {"text": "Probability that the judge stated"}},
        "yaxis": {**axis, "title": {"text": "How often the raters bore it out"}},
    }
    return {"data": [diagonal, *data], "layout": layout}


def gains(maps: Sequence[Document]) -> Figure | None:
    if not (rows := [row for row in maps if None not in (row["raw"], row["mapped"])]):
        return None
    places = list(range(len(rows)))
    links = line(GREY, "solid") | {
        "x": [x for row in rows for x in (row["raw"], row["mapped"], None)],
        "y": [y for place in places for y in (place, place, None)],
    }
    dots = [
        {
            "mode": "markers",
            "name": name,
            "x": [row[key] for row in rows],
            "y": places,
            "marker": {"size": 10, "color": BLUE, "symbol": symbol},
            "hoverinfo": "x+name",
        }
        for key, name, symbol in (("raw", "Raw", "circle-open"), ("mapped", "Mapped", "circle"))
    ]
    axis = {"title": {"text": escaped(rows[0]["metric"])}, "hoverformat": ".3f"}
    layout = rows_layout([row["judge"] for row in rows], above=30)
    return {"data": [links, *dots], "layout": {**layout, "xaxis": axis}}


def population(rows: Sequence[Document]) -> Figure:
    strata = list(dict.fromkeys(row["stratum"] for row in rows))
    methods = {"corrected": "Corrected", "humans": "Humans alone", "judge": "Judge alone"}
    data = []
    for index, (method, name) in enumerate(methods.items()):
        own = [row for row in figures.where(rows, method=method) if row["value"] is not None]
        places = [strata.index(row["stratum"]) + (index - 1) * 0.25 for row in own]
        data.append(intervals(own, "x") | {"y": places, "name": name, "marker": marker(index)})
    layout = rows_layout([name or "All items" for name in strata], above=40 + 20 * len(strata))
    return {"data": data, "layout": layout}


def drift(rows: Sequence[Document]) -> Figure:
    places = [place for place, row in enumerate(rows) if row["value"] is not None]
    ringing = [place for place in places if rows[place]["alarm"]]
    course = intervals([rows[place] for place in places], "y") | {
        "x": places,
        "mode": "lines+markers",
    }
    alarms = {"x": ringing, "y": [rows[place]["value"] for place in ringing], "mode": "markers"}
    cross = {"marker": {"symbol": "x", "size": 16, "color": AMBER}, "hoverinfo": "skip"}
    baseline = line(GREY, "dot") | {"x": [0, len(rows) - 1], "y": [rows[0]["baseline"]] * 2}
    ticks = list(range(0, len(rows), len(rows) // 13 + 1))
    layout = {
        "height": 280,
        "showlegend": False,
        "xaxis": {"tickvals": ticks, "ticktext": [label(rows[each]["period"]) for each in ticks]},
        "yaxis": {"title": {"text": escaped(rows[0]["metric"])}},
    }
    return {"data": [baseline, course, alarms | cross], "layout": layout}


def _references(chapter: Chapter) -> list[tuple[float, Figure]]:
    """The page's list of facts is their legend."""
    lines = [
        (chapter.floor, line(GREY, "dot")),
        (chapter.bar, line(INK, "solid")),
        (chapter.human, line(AMBER, "dash")),
    ]
    return [(value, drawn) for value, drawn in lines if value is not None]


def _metric_axis(chapter: Chapter) -> Figure:
    best = {"higher": "higher", "lower": "lower", "zero": "nearer zero"}[chapter.better]
    return {"title": {"text": f"{escaped(chapter.metric)} ({best} is better)"}}

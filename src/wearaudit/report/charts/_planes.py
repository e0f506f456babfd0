"""Charts with two axes of their own: the curve, the matrix and the trade-off."""

import math
import textwrap
from bisect import bisect
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import itemgetter
from statistics import median

from wearaudit.report._figures import Figure, grouped
from wearaudit.report._lookup import Record
from wearaudit.report._wording import interval_of, key_text, label, participants, value_of
from wearaudit.report.charts._lines import lines
from wearaudit.report.charts._style import (
    BAND,
    COLOURS,
    DASHED,
    INK,
    NUMBER,
    SHAPES,
    Axis,
    Drawing,
    Spec,
    coded,
    expr,
    guide_layers,
    layered,
    scale_of,
    series_of,
    tip,
)
from wearaudit.stats import KEYS

MAX_POINTS = 600
MAX_PAIRS = 24
MAX_SIDE = 12

_POINT = {"type": "point", "filled": True, "size": 60, "opacity": 1}
_TIP = {"tooltip": {"field": "tip"}}


def curve(figure: Figure) -> Drawing | None:
    """Draw each series over ``position``, or over ``days`` where there is none, with a ribbon."""
    chart = figure.chart
    along = "position" if any(row["position"] is not None for row in figure.rows) else "days"
    rows = [row for row in figure.rows if row[along] is not None]
    if all(row["value"] is None for row in rows):
        return None
    step = -(-len(rows) // MAX_POINTS)
    rows = [row for group in grouped(rows, chart.series) for row in group[::step]][: 2 * MAX_POINTS]
    scale = scale_of(rows, chart.y_title, guide=chart.guide)
    names, series = series_of(replace(figure, rows=rows))
    data = [scale.place(row) | {"at": row[along], "series": series[id(row)], "tip": tip(row)} for row in rows]
    places = sorted({row[along] for row in rows})
    x: Spec = {"field": "at", "type": "quantitative", "scale": {"zero": False, "nice": False, "padding": 16}}
    x["axis"] = {"title": chart.x_title, "grid": False, "format": NUMBER, "labelOverlap": "greedy"}
    x["axis"]["tickCount"] = 8
    if len(places) <= 12 and all(place == int(place) for place in places):
        x["axis"]["values"] = places
    if places[0] > 0 and places[-1] > 60 * places[0] and len(places) <= 12:
        x["scale"] = {"type": "log", "nice": False, "padding": 16}
    _mark_stretches(data)
    shared = {"x": x, "color": coded(names, COLOURS), "detail": {"field": "stretch"}}
    line = shared | {"y": scale.channel("value")}
    band = {
        "x": x,
        "y": scale.channel("band_low"),
        "y2": {"field": "band_high"},
        "detail": {"field": "series"},
    }
    ribbon = shared | {"y": scale.channel("low"), "y2": {"field": "high"}}
    point = _POINT | {"size": 60 if len(places) <= 30 else 10}
    layers = [
        {"mark": {"type": "area", "color": BAND}, "encoding": band},
        *guide_layers("y", chart.guide),
        *([_diagonal(places, x, scale)] if chart.diagonal else []),
        {"mark": {"type": "area", "opacity": 0.16}, "encoding": ribbon},
        *([{"mark": {"type": "rule", "opacity": 0.5}, "encoding": ribbon}] if len(places) <= 12 else []),
        {"mark": {"type": "line"}, "encoding": line},
        {"mark": point, "encoding": line | _TIP | {"shape": coded(names, SHAPES)}},
    ]
    return Drawing(layered(data, layers, 240, names=names), rows)


def _diagonal(places: list[float], x: Spec, scale: Axis) -> Spec:
    return {
        "data": {"values": [{"at": places[0]}, {"at": places[-1]}]},
        "mark": {"type": "line", "clip": True, "strokeWidth": 1} | DASHED,
        "encoding": {"x": x, "y": scale.channel("at")},
    }


def _mark_stretches(data: list[Spec]) -> None:
    """Number the stretches of each series, so that no line is drawn across a gap or a withheld value."""
    for series in grouped(data, ["series"]):
        places = sorted(datum["at"] for datum in series)
        steps = [(after - before, after) for before, after in pairwise(places)]
        usual = median([step for step, _ in steps] or [0])
        # Points at quantiles lie unevenly, and the space between them is no gap.
        is_regular = len(places) > 12 and 2 * sum(math.isclose(step, usual) for step, _ in steps) > len(steps)
        longest = 2.5 * usual if is_regular else math.inf
        starts = [place for step, place in steps if step > longest]
        starts = sorted(starts + [datum["at"] for datum in series if "value" not in datum])
        for datum in series:
            datum["stretch"] = bisect(starts, datum["at"])


def matrix(figure: Figure) -> Drawing:
    """Draw a grid in which each cell prints its value, interval and people. A large one becomes lines."""
    down, across = figure.label_keys[:2]
    sides = {key: list(dict.fromkeys(row[key] for row in figure.rows)) for key in (down, across)}
    if max(map(len, sides.values())) > MAX_SIDE or figure.chart.series:
        return lines(replace(figure, chart=replace(figure.chart, kind="intervals", x_title=None)))
    # Where both sides name the same things, one order puts each against itself on the diagonal.
    sides[across].sort(key=lambda name: sides[down].index(name) if name in sides[down] else MAX_SIDE)
    values = [row["value"] for row in figure.rows]
    floor, ceiling = (0.5, 1.0) if figure.rows[0]["metric"] == "auroc" else (min(0, *values), max(0, *values))
    data: list[Spec] = [
        {key: names.index(row[key]) for key, names in sides.items()}
        | {"shade": min(max((row["value"] - floor) / (ceiling - floor or 1), 0), 1), "tip": tip(row)}
        | {"text": value_of(row), "small": [interval_of(row), participants([row])]}
        for row in figure.rows
    ]
    titles = figure.chart.y_title or "Trained on", figure.chart.x_title or "Tested on"
    cell: Spec = {
        channel: {"field": key, "type": "ordinal", "title": title}
        | {
            "axis": {
                "labelExpr": f"{key}Names[datum.value]",
                "labelAngle": 0,
                "domain": False,
                "ticks": False,
            }
        }
        for channel, key, title in zip("yx", (down, across), titles, strict=True)
    }
    cell["x"]["axis"] |= {"orient": "top", "labelLimit": expr(f"width / {len(sides[across])} - 4")}
    cell["y"]["axis"] |= {"labelLimit": expr("narrow ? 60 : 180"), "labelPadding": 6}
    # The darkest shade is still pale enough for dark text.
    shade = {"field": "shade", "type": "quantitative", "legend": None}
    shade |= {"scale": {"domain": [0, 1], "range": ["#f4f8fb", "#56B4E9"]}}  # type: ignore[dict-item]
    limit = {"type": "text", "limit": expr(f"width / {len(sides[across])} - 2")}
    layers: list[Spec] = [
        {
            "mark": {"type": "rect", "stroke": "white", "strokeWidth": 3},
            "encoding": cell | _TIP | {"color": shade},
        },
        {"mark": limit | {"text": expr("datum.text"), "fontSize": 17, "fontWeight": "bold", "dy": -14}},
        {"mark": limit | {"text": expr("datum.small"), "fontSize": 11, "dy": 5}},
    ]
    names = {
        f"{key}Names": [key_text({**figure.rows[0], key: name}, key) for name in side]
        for key, side in sides.items()
    }
    spec = layered(data, [{"encoding": cell} | layer for layer in layers], 72 * len(sides[down]), **names)
    return Drawing(spec | {"usermeta": {"maxWidth": 200 + 150 * len(sides[across])}}, figure.rows)


def tradeoff(figure: Figure) -> Drawing | None:
    """Draw the second metric against the first, each with its interval."""
    chart = figure.chart
    pairs = [
        (x, y)
        for group in grouped(figure.rows, (*chart.rows, *chart.series))
        for x in [row for row in group if row["metric"] == chart.metrics[0]][:MAX_PAIRS]
        for y in [row for row in group if row["metric"] == chart.metrics[1]][:MAX_PAIRS]
        if _agree(x, y)
    ][:MAX_PAIRS]
    if not pairs:
        return None
    across = scale_of([x for x, _ in pairs], chart.x_title)
    up = scale_of([y for _, y in pairs], chart.y_title, guide=chart.guide)
    names, series = series_of(figure)
    keys = chart.rows or set(figure.label_keys) - {"metric"}
    data: list[Spec] = [
        across.place(x, "x_")
        | up.place(y, "y_")
        | {
            "series": series[id(x)],
            "mark": place + 1,
            "marks": "",
            "label": textwrap.wrap(f"{place + 1}. {label(y, keys)}: {value_of(y)} at {value_of(x)}", 54),
            "tip": f"{tip(x)}; {tip(y)}",
        }
        for place, (x, y) in enumerate(pairs)
    ]
    for datum, n_above in zip(
        data, accumulate((len(datum["label"]) for datum in data), initial=0), strict=False
    ):
        datum["n_above"] = n_above
    _number_crowds(data, across, up)
    # Points may have different bands, and only what all of them accept may be shaded.
    for end, strictest in (
        ("x_band_low", max),
        ("x_band_high", min),
        ("y_band_low", max),
        ("y_band_high", min),
    ):
        banded = [datum for datum in data if end in datum]
        for datum in banded:
            datum[end] = strictest(other[end] for other in banded)
    point = {"x": across.channel("x_value"), "y": up.channel("y_value")}
    colour = {"color": coded(names, COLOURS)}
    rule = {"type": "rule", "opacity": 0.55}
    band = {"type": "rect", "color": BAND}
    number = {
        "type": "text",
        "text": expr("datum.marks"),
        "dx": -6,
        "align": "right",
        "dy": -9,
        "color": INK,
        "fontWeight": "bold",
    }
    # Points crowd together, so they are numbered and named in a list under the plot.
    key = {"type": "text", "text": expr("datum.label"), "align": "left", "x": 0}
    key |= {"y": expr("height + 60 + 15 * datum.n_above"), "lineHeight": 15, "dx": -30}
    layers: list[Spec] = [
        {"mark": band, "encoding": {"x": across.channel("x_band_low"), "x2": {"field": "x_band_high"}}},
        {"mark": band, "encoding": {"y": up.channel("y_band_low"), "y2": {"field": "y_band_high"}}},
        *guide_layers("y", chart.guide),
        {
            "mark": rule,
            "encoding": point | colour | {"x": across.channel("x_low"), "x2": {"field": "x_high"}},
        },
        {"mark": rule, "encoding": point | colour | {"y": up.channel("y_low"), "y2": {"field": "y_high"}}},
        {"mark": _POINT, "encoding": point | colour | _TIP | {"shape": coded(names, SHAPES)}},
        {"mark": number, "encoding": point},
        {"mark": key},
    ]
    drawn = {id(row): row for pair in pairs for row in pair}
    return Drawing(layered(data, layers, 280, names=names), list(drawn.values()))


def _number_crowds(data: list[Spec], across: Axis, up: Axis) -> None:
    """Let the rightmost of several points that nearly coincide carry the numbers of them all."""
    crowds: list[list[Spec]] = []
    for datum in sorted(data, key=itemgetter("x_value"), reverse=True):
        for crowd in crowds:
            # The numbers run to the left, so a longer list covers more points.
            covered = 0.03 * (len(crowd) + 1) * (across.high - across.low)
            level = abs(crowd[0]["y_value"] - datum["y_value"]) <= 0.04 * (up.high - up.low)
            if level and crowd[0]["x_value"] - datum["x_value"] <= covered:
                crowd.append(datum)
                break
        else:
            crowds.append([datum])
    for first, *others in crowds:
        first["marks"] = ", ".join(map(str, sorted(datum["mark"] for datum in (first, *others))))


def _agree(x: Record, y: Record) -> bool:
    """Return whether two rows describe one setting. A key that only one of them has is no disagreement."""
    return all(x[key] == y[key] or None in (x[key], y[key]) for key in KEYS[2:] if key != "model")

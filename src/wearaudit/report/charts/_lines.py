"""Charts with an estimate on each line: intervals against the band, bars, and the pyramid."""

import textwrap
from dataclasses import replace

from wearaudit.report._figures import MAX_LINES, Figure, grouped, weightiest
from wearaudit.report._lookup import Record, is_confirmed, status_of
from wearaudit.report._wording import STATUSES, label, measured
from wearaudit.report.charts._style import (
    BAND,
    COLOURS,
    INK,
    MUTED,
    RULE,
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

_STEP = 26
_LABEL_LETTERS = 36
_NARROW_LETTERS = 54
# In a narrow window each label stands above its line, which needs the room.
_TALL = {"usermeta": {"narrowStretch": 1.7}}
_LINE: Spec = {"y": {"field": "line", "type": "ordinal", "axis": None, "scale": {"padding": 0}}}
_VERDICTS = {
    "confirmed": ("#D55E00", "diamond"),
    "unconfirmed": ("#E69F00", "triangle-up"),
    "trial": ("#E69F00", "triangle-up"),
    "inconclusive": ("#7d8590", "circle"),
    "within": ("#0072B2", "square"),
    "described": (INK, "cross"),
}


def lines(figure: Figure) -> Drawing:
    """Draw a forest plot, or bars from zero. Colour is the series, or the verdict if there is one series."""
    chart = figure.chart
    groups = grouped(figure.rows, figure.label_keys)
    room = max(MAX_LINES * len(groups) // len(figure.rows), 1)
    groups = [groups[place][:MAX_LINES] for place in weightiest(groups, room)]
    rows = [row for group in groups for row in group]
    bars = chart.kind != "intervals"
    scale = scale_of(rows, chart.x_title, guide=chart.guide, bars=bars)
    names, series = series_of(replace(figure, rows=rows))
    colours, shapes = COLOURS, SHAPES
    present = [status for status in _VERDICTS if any(status_of(row) == status for row in rows)]
    by_verdict = len(names) == 1 and present not in ([], ["described"])
    if by_verdict:
        colours, shapes = zip(*(_VERDICTS[status] for status in present), strict=True)
        names = [STATUSES[status] for status in present]
        series = {id(row): present.index(status_of(row)) if row["value"] is not None else 0 for row in rows}
    first = {id(group[0]) for group in groups}
    data = [
        _datum(row, scale, line, series[id(row)])
        | {"marked": row["id"] == figure.marked}
        | (_named(label(row, figure.label_keys) or "all") if id(row) in first else {})
        for line, row in enumerate(rows)
    ]
    bands = {(datum["band_low"], datum["band_high"]) for datum in data if "band_low" in datum}
    if scale.log and len(bands) == 1:
        # A ratio that is shown only for comparison has no verdict, but is read against the same band.
        data = [dict(zip(("band_low", "band_high"), *bands, strict=True)) | datum for datum in data]
    colour = {"color": coded(names, colours, always=by_verdict)}
    point = _LINE | colour | {"x": scale.channel("value"), "tooltip": {"field": "tip"}}
    whisker = _LINE | {"x": scale.channel("low"), "x2": {"field": "high"}}
    band = _LINE | {"x": scale.channel("band_low"), "x2": {"field": "band_high"}}
    if bars:
        marks = [_bar(point), {"mark": {"type": "rule", "color": INK}, "encoding": whisker}]
    else:
        marks = [
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": whisker | colour},
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": point | {"shape": coded(names, shapes, always=by_verdict)},
            },
        ]
    guide = 1 if scale.log and chart.guide is None else chart.guide
    layers = [
        {"mark": {"type": "rect", "color": BAND}, "encoding": band},
        _highlight(),
        *_chance(data, scale),
        *guide_layers("x", None if rows[0]["chance"] == guide else guide),
        *([_divider()] if len(groups) < len(rows) else []),
        *marks,
        *(_arrowhead(end, scale, colour) for end in ("low", "high") if any(end in d["cuts"] for d in data)),
        _labels(),
        _margin("datum.text", "width + 10"),
        _margin("narrow ? '' : datum.people", "width + (narrow ? 0 : 24 + textWidth)", MUTED),
    ]
    text_width = 6.2 * max(len(datum["text"]) for datum in data)
    return Drawing(layered(data, layers, _STEP * len(rows), names=names, textWidth=text_width) | _TALL, rows)


def pyramid(figure: Figure) -> Drawing:
    """Draw two series back to back, with the first line at the bottom. Any other number is drawn as bars."""
    names, series = series_of(figure)
    groups = grouped(figure.rows, figure.label_keys)
    if len(names) != 2 or len(groups) > MAX_LINES:
        return lines(figure)
    half = scale_of(figure.rows, figure.chart.x_title, bars=True)
    data = []
    for line, group in enumerate(reversed(groups)):
        for row in group:
            datum: Spec = _datum(row, half, line, series[id(row)])
            if row is group[0]:
                datum |= _named(label(row, figure.label_keys))
            flipped = {key: -datum[key] for key in ("value", "low", "high") if key in datum}
            data.append(datum if datum["series"] else datum | flipped)
    x = replace(half, low=-half.high).channel("value")
    x["axis"]["labelExpr"] = f"format(abs(datum.value), '{x['axis']['format']}')"
    hole = {
        "type": "text",
        "text": "no value",
        "color": MUTED,
        "x": expr("width / 2 + (datum.series ? 30 : -30)"),
    }
    whisker = _LINE | {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    layers = [
        _bar(_LINE | {"x": x, "color": coded(names, COLOURS), "tooltip": {"field": "tip"}}),
        {"mark": {"type": "rule", "color": INK}, "encoding": whisker},
        _labels(),
        {"transform": [{"filter": "!isValid(datum.value)"}], "mark": hole, "encoding": _LINE},
    ]
    return Drawing(layered(data, layers, _STEP * len(groups), names=names) | _TALL, figure.rows)


def _datum(row: Record, scale: Axis, line: int, series: int) -> Spec:
    count = "" if None in (row["n_participants"], row["value"]) else f"n = {row['n_participants']:,}"
    text = measured(row) + " †" * (status_of(row) == "unconfirmed")
    words = {"text": text, "people": count, "tip": tip(row), "finding": is_confirmed(row)}
    return scale.place(row) | words | {"line": line, "series": series, "cuts": scale.cuts(row)}


def _named(text: str) -> Spec:
    """Return a line's label, in one or two parts, as it stands beside the line and as it stands above it."""
    wide = max(len(text) // 2 + 8, _LABEL_LETTERS)
    return {
        name: textwrap.wrap(text, letters, max_lines=2, placeholder="…")
        for name, letters in (("label", min(wide, _NARROW_LETTERS)), ("above", _NARROW_LETTERS))
    }


def _highlight() -> Spec:
    """Return the frame around the marked line and its value."""
    mark = {
        "type": "rect",
        "filled": False,
        "stroke": INK,
        "cornerRadius": 4,
        "x": 0,
        "x2": expr("width + 16 + textWidth"),
    }
    return {"transform": [{"filter": "datum.marked"}], "mark": mark, "encoding": _LINE}


def _chance(data: list[Spec], scale: Axis) -> list[Spec]:
    """Return a stroke through each line at what guessing gives, which may differ by line, and its name."""
    first = next((datum["line"] for datum in data if "chance" in datum), None)
    if first is None:
        return []
    x = {"x": scale.channel("chance")}
    name = {"type": "text", "text": "chance", "y": -7, "color": MUTED, "fontSize": 11}
    return [
        {
            "mark": {"type": "tick", "color": MUTED, "thickness": 1.5, "size": _STEP - 6},
            "encoding": _LINE | x,
        },
        {"transform": [{"filter": f"datum.line == {first}"}], "mark": name, "encoding": x},
    ]


def _arrowhead(end: str, scale: Axis, colour: Spec) -> Spec:
    """Return the mark of an interval that goes on beyond the axis."""
    shape = "triangle-left" if end == "low" else "triangle-right"
    return {
        "transform": [{"filter": f"indexof(datum.cuts, '{end}') >= 0"}],
        "mark": {"type": "point", "shape": shape, "filled": False, "size": 60, "opacity": 1},
        "encoding": _LINE | colour | {"x": scale.channel(end)},
    }


def _bar(encoding: Spec) -> Spec:
    return {
        "mark": {"type": "bar", "height": 13},
        "encoding": encoding | {"x": encoding["x"] | {"stack": None}},
    }


def _divider() -> Spec:
    return {
        "transform": [{"filter": "isValid(datum.label) && datum.line > 0"}],
        "mark": {"type": "rule", "color": RULE, "x": 0, "x2": expr("width")},
        "encoding": {"y": _LINE["y"] | {"bandPosition": 0}},
    }


def _labels() -> Spec:
    """Return the labels: beside their lines, or above them in a narrow window."""
    mark = {
        "type": "text",
        "text": expr("narrow ? datum.above : datum.label"),
        "fontSize": 11.5,
        "fontWeight": expr("datum.marked ? 'bold' : 'normal'"),
        "lineHeight": 12,
        "x": expr("narrow ? 0 : -10"),
        "dy": expr("narrow ? -2 - 12 * length(datum.above) : 6 - 6 * length(datum.label)"),
        "align": expr("narrow ? 'left' : 'right'"),
    }
    return {"transform": [{"filter": "isValid(datum.label)"}], "mark": mark, "encoding": _LINE}


def _margin(text: str, x: str, colour: str = INK) -> Spec:
    weight = expr("datum.finding ? 'bold' : 'normal'") if colour == INK else "normal"
    mark = {"type": "text", "text": expr(text), "x": expr(x), "align": "left", "color": colour}
    return {"mark": mark | {"fontWeight": weight}, "encoding": _LINE}

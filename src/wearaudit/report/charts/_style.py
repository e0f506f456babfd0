"""What all charts share: colours, type, the axis of values and the legend of series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from textwrap import wrap
from typing import Any, NamedTuple

from wearaudit.report._figures import Figure, grouped, varying_keys
from wearaudit.report._lookup import Record, metric_of
from wearaudit.report._wording import capital, clip, label, measured, participants, verdict_of
from wearaudit.stats import KEYS

Spec = dict[str, Any]

INK, MUTED, RULE, BAND = "#1c2430", "#56606e", "#dfe3e8", "#e4f0ea"
# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "triangle-right")
_TEXT = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": INK, "titleFontSize": 12}
THEME: Spec = {
    "font": "Liberation Sans, Helvetica, Arial, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "axis": _TEXT | {"titleFontWeight": "normal", "titlePadding": 8, "gridColor": RULE, "tickColor": RULE},
    "legend": _TEXT | {"orient": "top", "title": None, "labelLimit": 600, "symbolOpacity": 1},
    "text": {"fontSize": 12, "color": INK},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "subtitleColor": MUTED, "offset": 12},
}
DASHED: Spec = {"color": MUTED, "strokeDash": [3, 3]}
NUMBER = ",.6~r"
_AXIS_LETTERS = 38
_LEGEND_LETTERS = 80
_RATIO_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10, 20, 50, 100)


class Drawing(NamedTuple):
    """A specification, and the rows that it draws."""

    spec: Spec
    rows: Sequence[Record]


@dataclass(frozen=True)
class Axis:
    """The axis of values. It holds every value and band, and cuts off intervals that would dwarf them."""

    low: float
    high: float
    log: bool
    percent: bool
    title: str

    def place(self, row: Record, prefix: str = "") -> Spec:
        """Return where a row's point, interval and band lie. An open end lies at the edge."""
        if row["value"] is None:
            return {}
        places = {name: self._clamp(row[name]) for name in ("value", "chance") if row[name] is not None}
        for start, end in (("low", "high"), ("band_low", "band_high")):
            if row[start] is not None or row[end] is not None:
                places[start] = self.low if row[start] is None else self._clamp(row[start])
                places[end] = self.high if row[end] is None else self._clamp(row[end])
        return {prefix + name: float(f"{place:.6g}") for name, place in places.items()}

    def cuts(self, row: Record) -> list[str]:
        """Return the ends of a row's interval that are open or lie beyond the axis."""
        if row["low"] is row["high"] is None:
            return []
        return [end for end in ("low", "high") if row[end] is None or self._clamp(row[end]) != row[end]]

    def channel(self, field: str) -> Spec:
        """Return the encoding of a field on this axis."""
        axis: Spec = {"format": ",.2~%" if self.percent else NUMBER, "tickCount": 6, "labelOverlap": "greedy"}
        scale: Spec = {"domain": [self.low, self.high], "nice": False, "zero": False}
        if self.log:
            wide = self.high / self.low > 12
            ticks = [tick for tick in _RATIO_TICKS if not wide or tick not in (0.33, 0.67, 0.8, 1.25, 1.5, 3)]
            axis["values"] = [tick for tick in ticks if self.low <= tick <= self.high]
            scale = {"type": "log", "domain": scale["domain"], "nice": False}
        title = wrap(self.title, _AXIS_LETTERS)
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis, "title": title}

    def _clamp(self, value: float) -> float:
        return min(max(value, self.low), self.high)


def scale_of(
    rows: Sequence[Record], title: str | None, *, guide: float | None = None, bars: bool = False
) -> Axis:
    """Return the axis for some rows: logarithmic for ratios, so that a half and a double look alike."""
    metrics = {row["metric"]: metric_of(row) for row in rows}
    core = [
        row[key]
        for row in rows
        for key in ("value", "band_low", "band_high", "chance")
        if row[key] is not None
    ]
    core += [value for value in (guide, 0 if bars else None) if value is not None]
    ends = [row[key] for row in rows for key in ("low", "high") if row[key] is not None]
    ratios = guide == 1 or all(metric.ratio for metric in metrics.values())
    log = ratios and not bars and min(core) >= 0 and max(core) > 0
    if log:
        core = [math.log(value) for value in [1, *core] if value > 0]
        ends = [math.log(value) if value > 0 else -math.inf for value in ends]
    centre = median(core)
    usual = median([abs(end - centre) for end in ends if math.isfinite(end)] or [0])
    reach = max(max(core) - min(core), 1 if log else max(map(abs, core)), 0.5, 2 * usual)
    low = max(min(core + ends), min(core) - reach)
    high = min(max(core + ends), max(core) + reach)
    margin = 0.04 * (high - low) or 0.05
    percent = all(metric.percent for metric in metrics.values())
    low = 0 if low >= 0 > low - margin and not log else low - margin
    high = 1 if high <= 1 < high + margin and not log else high + margin
    mixed = "Ratio" if log else "Share" if percent else "Value"
    title = title or (capital(clip(metrics[rows[0]["metric"]].label)) if len(metrics) == 1 else mixed)
    if log:
        return Axis(math.exp(max(low, -30)), math.exp(min(high, 30)), True, False, f"{title} (log scale)")
    return Axis(low, high, False, percent, title)


def series_of(figure: Figure) -> tuple[list[str], dict[int, int]]:
    """Return the names of a figure's series, and the series of each row by the row's `id`."""
    groups = grouped(figure.rows, figure.chart.series)
    # A series with none of its keys set is the data beside the models, or the headline beside its variants.
    fallback = set(varying_keys(figure.rows)) & {"metric"}
    names = [label(rows[0], figure.chart.series) or label(rows[0], fallback) or "headline" for rows in groups]
    return names, {id(row): place for place, group in enumerate(groups) for row in group}


def coded(names: Sequence[str], palette: Sequence[str], *, always: bool = False) -> Spec:
    """Return the encoding of the series by a palette, with a legend that reads the parameter ``names``."""
    return {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": list(range(len(names))), "range": list(palette)},
        "legend": {"labelExpr": "names[datum.value]"} if always or len(names) > 1 else None,
    }


def tip(row: Record) -> str:
    """Return what pointing at a mark shows."""
    return " · ".join(
        filter(None, [label(row, KEYS[1:]), measured(row), participants([row]), verdict_of(row)])
    )


def guide_layers(channel: str, value: float | None) -> list[Spec]:
    """Return the dashed line that marks a value, if there is one."""
    mark = {"type": "rule"} | DASHED
    encoding = {channel: {"datum": value, "type": "quantitative"}}
    return [] if value is None else [{"data": {"values": [{}]}, "mark": mark, "encoding": encoding}]


def layered(data: list[Spec], layers: list[Spec], height: int, **parameters: Any) -> Spec:
    """Return a whole specification. The page sets the parameter ``narrow`` in a small window."""
    longest = max(map(len, parameters.get("names", [""])))
    return {
        "config": {"legend": {"columns": min(max(_LEGEND_LETTERS // (longest + 5), 1), 5)}},
        "data": {"values": data},
        "params": [{"name": name, "value": value} for name, value in {"narrow": False, **parameters}.items()],
        "height": height,
        "layer": layers,
    }


def expr(code: str) -> Spec:
    """Return a property that Vega computes."""
    return {"expr": code}

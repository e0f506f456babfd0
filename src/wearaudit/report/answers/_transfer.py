"""Will the model hold elsewhere: the worst drop with the values at its ends, and the next site's range."""

from collections.abc import Hashable, Mapping, Sequence
from operator import itemgetter

from wearaudit.catalogue import OTHER_SITES
from wearaudit.report._declarations import matching
from wearaudit.report._figures import grouped
from wearaudit.report._findings import harm, meaning, worst_of
from wearaudit.report._lookup import Record, is_baseline, is_headline, is_judged, keys_of, metric_of
from wearaudit.report._wording import clip, interval_of, key_text, label, measured, number, value_of
from wearaudit.report.answers._evidence import OUTSIDE, Evidence, Reply, joined, level_of
from wearaudit.report.answers._performance import MEND_IT, is_unproven

CENTRAL = ("transfer.matrix", "transfer.shift", "transfer.sites")
ADVICE = {"inconclusive": "Test the model on more labelled people from where it will be used."}

# Each loss, and what is given beside it.
_DROPS = {
    "auroc_drop": "auroc",
    "r2_drop": "r2",
    "accuracy_drop": "accuracy",
    "mean_absolute_error_ratio": "r2",
}
_NEW_SITE = ("new_site_auroc", "new_site_r2")
_CALIBRATION = ("calibration_ratio", "calibration_slope", "mean_error")
_LEAK = "leaked_share"
# The opening for each level, and what stands in its place after a fault of calibration.
_OPENINGS = {
    "unconfirmed": (
        "Perhaps not, though among so many tests chance could explain the drop.",
        "It may also tell cases apart less well, though among so many tests chance could explain that.",
    ),
    "inconclusive": (
        "These data cannot tell.",
        "Whether it tells cases apart as well, these data cannot say.",
    ),
    "within": ("It held in what was tested.", "Otherwise it held in what was tested."),
}
_UNPROVEN = "The model is not shown to work in the first place, so a small drop says nothing."
_NO_HOME = "The sites are compared with each other, and not with the place where the model was trained."


def decides(row: Record) -> bool:
    """Return whether a row tests a model away from where it was trained."""
    is_away = row["section"] in CENTRAL and row["target"] not in (None, row["study"])
    is_loss = row["metric"] in _DROPS or (row["metric"] in (*_CALIBRATION, _LEAK) and row["finding"])
    is_test = ((is_away and is_loss) or row["metric"] in _NEW_SITE) and row["attribute"] is None
    return is_test and is_judged(row) and is_headline(row) and not is_baseline(row)


def speak(evidence: Evidence) -> Reply:
    """Give any fault of calibration, the range for a new site if there is one, and the worst drop."""
    drops, sites, off, leaks = (
        [row for row in evidence.deciding if row["metric"] in names]
        for names in (_DROPS, _NEW_SITE, _CALIBRATION, [_LEAK])
    )
    level, worst = level_of([*drops, *sites])
    sentences, quoted = [], []
    # A model that only guesses has nothing to lose, and so always holds.
    is_open = level not in OUTSIDE and is_unproven(evidence)
    if level == "confirmed":
        n_places, n_worse = (len(grouped(rows, ["study", "target"])) for rows in (drops + sites, worst))
        sentences.append("Not everywhere." if n_worse < n_places else "No.")
    elif leaks:
        sentences.append(
            f"This is no test on new people: {value_of(leaks[0])} of those in {key_text(leaks[0], 'target')} "
            f"are also in {key_text(leaks[0], 'study')}, which can hide a drop."
        )
    elif off and not is_open:
        quoted.append(row := _worst_calibration(off, evidence.rows))
        value = f"The {key_text(row, 'metric')} is {measured(row, spelled=True)}{_model(row)}."
        sentences += ["Not without recalibration.", meaning(row), value]
    if is_open:
        sentences.append(_UNPROVEN)
    elif level in _OPENINGS and not leaks:
        sentences.append(_OPENINGS[level][bool(off)])
    for row in sites[:1]:
        chance = f"; chance is {number(row['chance'])}" if row["chance"] is not None else ""
        sentences.append(
            f"The {metric_of(row).label} is {value_of(row)}, and could be {interval_of(row)}{chance}."
        )
        quoted.append(row)
    advice = MEND_IT if is_open else ""
    if not drops:
        return Reply(joined(*sentences), "", quoted, advice, is_open)
    drop = max(drops, key=lambda row: (row["finding"], harm(row), row["value"]))
    own = (
        row for row in evidence.rows if row["metric"] == _DROPS[drop["metric"]] and row["value"] is not None
    )
    levels = {_cell(row, row["target"] or row["study"]): row for row in own}
    is_largest = drop["value"] == max(row["value"] for row in drops)
    opening = "The" if len(drops) == 1 else "At worst, the" if is_largest else "Most clearly, the"
    sentences.append(f"{opening} {_drop(drop, levels)}")
    if level in OUTSIDE:
        sentences.append(_cause(drop, evidence.rows))
    no_home = _NO_HOME if _source(drop) == OTHER_SITES else ""
    aside = joined(no_home, _elsewhere(drops, levels), _best_source(evidence.rows))
    quoted.append(levels.get(_cell(drop, drop["target"])) or drop)
    return Reply(joined(*sentences), aside, quoted, advice, is_open)


def _worst_calibration(off: Sequence[Record], rows: Sequence[Record]) -> Record:
    """Prefer a model whose risks were not already off where it was trained."""
    at_home = {keys_of(row) for row in rows if row["finding"] and row["target"] == row["study"]}
    return worst_of([row for row in off if keys_of(row, target=row["study"]) not in at_home] or off)


def _source(drop: Record) -> str | None:
    """Return what a loss is measured against, which a ratio names as its reference."""
    return drop["study"] or drop["reference"] or None


def _model(row: Record) -> str:
    task = f" for “{key_text(row, 'task')}”" if row["task"] else ""
    return task + (f" ({model})" if (model := label(row, ["model", "variant"])) else "")


def _drop(drop: Record, levels: Mapping[Hashable, Record]) -> str:
    source, target = clip(_source(drop) or ""), key_text(drop, "target")
    size = measured(drop, spelled=True)
    if metric_of(drop).ratio:
        return f"mean absolute error in {target} is {size} times that in {source}."
    name = metric_of({**drop, "metric": _DROPS[drop["metric"]]}).label + _model(drop)
    home, away = (levels.get(_cell(drop, place)) for place in (drop["study"], drop["target"]))
    if away is None or not source:
        route = f"from {source} to {target}" if source else f"in {target}"
        return f"{name} drops by {size} {route}."
    if home is None:
        return f"{name} is {value_of(away)} in {target}: a drop of {size} from {source}."
    return f"{name} goes from {value_of(home)} in {source} to {value_of(away)} in {target}: a drop of {size}."


def _cell(row: Record, place: str | None) -> Hashable:
    """Return what names a row's model, tested in one place. All sites have one model."""
    study = None if row["section"] == "transfer.sites" else row["study"]
    return study, *(row[key] for key in ("task", "model", "variant", "attribute", "condition")), place


def _elsewhere(drops: Sequence[Record], levels: Mapping[Hashable, Record]) -> str:
    """State the level itself, since a model at chance has nothing to lose and so always holds."""
    away = [row for drop in drops if (row := levels.get(_cell(drop, drop["target"])))]
    if not away:
        return ""
    metric = metric_of(away[0])
    lowest, highest = (number(end(row["value"] for row in away), metric) for end in (min, max))
    extent = f"is {lowest}" if lowest == highest else f"lies between {lowest} and {highest}"
    chance = "" if metric.chance is None else f"; chance is {number(metric.chance)}"
    where = "At these sites" if _source(drops[0]) == OTHER_SITES else "Away from where it was trained"
    return f"{where}, the {metric.label} {extent}{chance}."


def _cause(drop: Record, rows: Sequence[Record]) -> str:
    """Say how much of a drop is concept shift. A site's loss may have been split for one class only."""
    keys = ("target", "model", "variant", *(() if drop["section"] == "transfer.sites" else ("task",)))
    shares = matching(rows, {"metric": "concept_share", "study": _source(drop)} | {k: drop[k] for k in keys})
    share = next((row for row in shares if row["condition"] != "accuracy"), None)
    if share is None or share["value"] is None or share["value"] < 0:
        return ""
    # The other part of a drop may be a gain, which puts this one over 100%.
    part = "By this estimate, all" if share["value"] > 0.995 else f"An estimated {measured(share)}"
    loss = "rise in squared error" if share["condition"] else "drop"
    loss += f" for {key_text(share, 'task')}, which loses most," if share["task"] != drop["task"] else ""
    return f"{part} of the {loss} is because the same inputs relate differently to the outcome there."


def _best_source(rows: Sequence[Record]) -> str:
    """Say which study's model does best elsewhere."""
    means = [
        row
        for row in rows
        if row["metric"] == "mean_others"
        and row["low"] is not None
        and is_headline(row)
        and not is_baseline(row)
    ]
    # Each model, task and variant ranks the studies anew. The one quoted is the best at predicting.
    rankings = [own for own in grouped(means, ["task", "model", "variant"]) if len(own) > 2]
    if not rankings:
        return ""
    ranking = max(
        rankings, key=lambda own: (own[0]["variant"] == "prediction", sum(row["value"] for row in own))
    )
    best, second, *_ = sorted(ranking, key=itemgetter("value"), reverse=True)
    opening = "One study's model does" if best["low"] > second["high"] else "No study's model does clearly"
    return (
        f"{opening} best elsewhere: the {label(best, ['model'])} model's mean AUROC is {measured(best)} when "
        f"trained on {key_text(best, 'study')}, and {measured(second)} on {key_text(second, 'study')}."
    )

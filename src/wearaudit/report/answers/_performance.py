"""Does the model work: what is predicted, for how many people, and how well beside chance and a shortcut."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from wearaudit.report._figures import grouped
from wearaudit.report._findings import is_flaw, meaning, statement, worst_of
from wearaudit.report._inputs import n_enrolled
from wearaudit.report._lookup import Record, is_baseline, is_headline, is_judged, keys_of, metric_of
from wearaudit.report._wording import (
    capital,
    clip,
    counted,
    key_text,
    label,
    listed,
    measured,
    number,
    value_of,
)
from wearaudit.report.answers._evidence import OUTSIDE, Evidence, Reply, joined, level_of

CENTRAL = ("performance.overall",)
ADVICE = {"inconclusive": "Test the model on more people before you rely on it."}

MEND_IT = "Do not rely on a model that is not shown to work. Improve it, or test it on more people."

_MOST_TOLD = 3
_QUALITIES = ("auroc", "r2")
_AGREEMENT = ("mean_error", "lower_limit_of_agreement", "upper_limit_of_agreement")
_GUESSES = "The model is not shown to do better than guessing."
_WEAK = "The model beats guessing, but perhaps by too little to be of use."
_REPORT_BOTH = "Wherever you report the model, report the simpler one that does better beside it."


def decides(row: Record) -> bool:
    """Return whether a row says how a model does for everyone."""
    is_overall = row["attribute"] is None and is_headline(row) and not is_baseline(row)
    return is_overall and (is_judged(row) or _is_quality(row))


def speak(evidence: Evidence) -> Reply:
    """Tell of each task's first model in each study. Picking the best would choose on the test people."""
    cells = grouped(filter(_is_quality, evidence.deciding), ["study", "task"])
    level, worst = level_of(evidence.deciding)
    fault = worst_of([row for row in worst if is_flaw(row)] or worst) if level in OUTSIDE else None
    tasks = grouped((own[0] for own in cells), ["task", "metric"])
    quoted: list[Record] = []
    sentences: list[str] = []
    is_beaten = False
    for firsts in tasks[:_MOST_TOLD]:
        pairs = [(row, base) for row in firsts if (base := _companion(row, "baseline", evidence.rows))]
        line = "\n" if sentences else ""
        sentences += [line + _quality(firsts, evidence), _usefulness(firsts)]
        sentences += [_errors(firsts[0], evidence.rows) * (len(cells) == 1), _shortcut(pairs, len(firsts))]
        quoted += firsts
        # Where either of the two only guesses, the gain repeats what has been said.
        if len(cells) == 1 and not _may_guess(firsts[0]) and not any(_guesses(base) for _, base in pairs):
            sentences.append(_gain(firsts[0], evidence.rows))
            quoted += filter(None, [_companion(firsts[0], "added", evidence.rows)])
        sentences += map(_rival, _rivals(firsts[0], evidence.rows) if len(cells) == 1 else ())
        is_beaten |= any(_is_beaten(row, base) for row, base in pairs)
    asides = [_other_models(cells[0])] if len(cells) == 1 else []
    if len(tasks) > _MOST_TOLD:
        asides.append(f"The report has {counted(len(tasks) - _MOST_TOLD, 'more outcome')}.")
    told = {row["id"] for row in quoted}
    if level == "inconclusive" and cells and (rest := [row for row in worst if row["id"] not in told]):
        names = (key_text(row, "metric") + " of other models" * _is_quality(row) for row in rest)
        asides.append(f"The intervals are too wide to judge the {listed(names, 3)}.")
        quoted += rest
    if fault is not None and not (_is_quality(fault) and fault["id"] in told):
        keys = ["study", "task", "model", "variant"] if len(cells) > 1 else ["model", "variant"]
        which = label(fault, keys) if sum(map(len, cells)) > 1 else ""
        is_alone = sum(row["metric"] == fault["metric"] for row in worst) == 1
        opening = f"For one model ({which}):" if is_alone else f"For several models (the worst is {which}):"
        sentences += [opening if which else "", meaning(fault)]
        sentences.append("" if fault["id"] in told else statement(fault))
        sentences.append("" if level == "confirmed" else "Among so many tests, this may be a fluke.")
        quoted.append(fault)
    elif not cells:
        quoted.append(worst[0])
        sentences.append(statement(worst[0]))
    is_failing = is_unproven(evidence) or (fault is not None and _is_quality(fault))
    advice = MEND_IT if is_failing else _REPORT_BOTH if is_beaten else ""
    return Reply(joined(*sentences), joined(*asides), quoted, advice)


def is_unproven(evidence: Evidence) -> bool:
    """Return whether the models that decide a question were measured against chance, and none beat it."""
    bounded = [row for row in evidence.rows if row["metric"] in _QUALITIES and row["low"] is not None]
    overall = [row for row in bounded if row["attribute"] is None and is_headline(row)]
    if judged := [row for row in overall if decides(row) and _is_quality(row) and is_judged(row)]:
        which = itemgetter("study", "task", "model", "variant")
        models = set(map(which, evidence.deciding))
        own = [row for row in judged if which(row) in models]
        return all(row["verdict"] != "within" for row in own or judged)
    # `fairness` and `shift` give a model's quality without a verdict.
    return bool(overall) and all(map(_may_guess, overall))


def _may_guess(row: Record) -> bool:
    return row["verdict"] == "outside" or (row["low"] is not None and row["low"] <= row["chance"])


def _guesses(row: Record) -> bool:
    return bool(row["value"] <= row["chance"])


def _is_beaten(row: Record, base: Record) -> bool:
    """Return whether the shortcut's whole interval lies above the model's."""
    return None not in (base["low"], row["high"]) and bool(base["low"] > row["high"])


def _usefulness(rows: Sequence[Record]) -> str:
    """Name the studies in which one task's model is not shown to be of use."""
    places = defaultdict(list)
    for row in rows:
        if row["verdict"] == "outside":
            places[meaning(row)].append(row)
        elif row["verdict"] == "inconclusive":
            places[_GUESSES if _may_guess(row) else _WEAK].append(row)
    return joined(
        *(
            f"{words.removesuffix('.')} in {listed(key_text(row, 'study') for row in own)}."
            if len(rows) > 1
            else words
            for words, own in places.items()
        )
    )


def _is_quality(row: Record) -> bool:
    is_main = row["section"] == "performance.overall" and row["condition"] is None
    return is_main and row["metric"] in _QUALITIES and row["target"] in (None, row["study"])


def _quality(rows: Sequence[Record], evidence: Evidence) -> str:
    """Say what is predicted, for whom and how well, given one task's row in each study."""
    first, metric = rows[0], metric_of(rows[0])
    if len(evidence.inputs) < 2 and len(rows) == 1:
        values = measured(first, spelled=True)
    elif len(rows) <= _MOST_TOLD:
        values = listed(" in ".join(filter(None, [measured(row), key_text(row, "study")])) for row in rows)
    else:
        ends = (end(rows, key=itemgetter("value")) for end in (min, max))
        values = " up to ".join(f"{measured(row)} in {key_text(row, 'study')}" for row in ends)
    model = f" ({names})" if (names := listed(label(row, ["model", "variant"]) for row in rows)) else ""
    outcome = key_text(first, "task") or clip(evidence.run["config"].get("label") or "")
    task = f"“{outcome}”" if outcome else "the outcome"
    guess = "chance is" if first["metric"] == "auroc" else "always predicting the mean gives"
    article = "a mean" if evidence.run["config"].get("kind") == "classes" else "an"
    return (
        f"The model{model} predicts {task}{_whom(rows, evidence)}, with {article} {metric.label} of "
        f"{values}; {guess} {number(metric.chance or 0)}."
    )


def _errors(row: Record, rows: Sequence[Record]) -> str:
    """Give the errors of a number in its own unit, which a high R² can hide."""
    by_keys = {
        keys_of(one): one for one in rows if one["section"] == row["section"] and one["value"] is not None
    }
    mean, lower, upper = (by_keys.get(keys_of(row, metric=name)) for name in _AGREEMENT)
    if not (mean and lower and upper):
        return ""
    limits = f"from {value_of(lower)} to {value_of(upper)}"
    return f"Its mean error is {value_of(mean)}, and 95% of single errors lie {limits}."


def _whom(rows: Sequence[Record], evidence: Evidence) -> str:
    """Count the people tested among those enrolled. A study that was not tested lends nobody to either."""
    if any(row["n_participants"] is None for row in rows):
        return ""
    tested, names = sum(row["n_participants"] for row in rows), {row["study"] for row in rows}
    studies = [one for one in evidence.inputs if one.get("name") in names or len(evidence.inputs) == 1]
    enrolled = sum(n_enrolled(study) or 0 for study in studies)
    if any("n_training_rows" in study for study in studies):
        return (
            f" for {f'{tested:,} of ' * (tested < enrolled)}{counted(enrolled, 'test person', 'test people')}"
        )
    if tested < enrolled:
        return f" for {tested:,} of the {enrolled:,} people enrolled"
    is_everyone = tested == enrolled and len(studies) == len(evidence.inputs)
    return f" for {'all ' * is_everyone}{counted(tested, 'person', 'people')}"


def _companion(row: Record, part: str, rows: Sequence[Record]) -> Record | None:
    """Return what age and sex, or whatever was adjusted for, reach alone or with the model."""
    keys = (
        "study",
        "target",
        "task",
        "attribute",
        "condition",
        *(("model", "variant") if part != "baseline" else ()),
    )
    metric = f"{part}_{row['metric']}"
    own = (one for one in rows if one["metric"] == metric and one["value"] is not None)
    return next((one for one in own if all(one[key] == row[key] for key in keys)), None)


def _shortcut(pairs: Sequence[tuple[Record, Record]], n_studies: int) -> str:
    """Set the shortcut beside the model, given the row of each in every study that has both."""
    if not pairs:
        return ""
    several = n_studies > 1
    # To match a model that only guesses is no feat.
    telling = [(row, base) for row, base in pairs if not _guesses(base)]
    if not telling:
        columns = key_text(pairs[0][1], "reference") or "age and sex"
        return f"{capital(columns)} alone {'do' if ' and ' in columns else 'does'} no better than guessing."
    pairs = telling
    better = [base for row, base in pairs if _is_beaten(row, base)]
    level = [base for row, base in pairs if base["value"] >= row["value"]]
    shown = better or level or [max((base for _, base in pairs), key=itemgetter("value"))]
    columns = key_text(shown[0], "reference") or "age and sex"
    does, reaches = ("do", "reach") if " and " in columns else ("does", "reaches")
    values = listed((measured(base) + f" in {key_text(base, 'study')}" * several for base in shown), 4)
    verb = f"{does} {'better' if better else 'as well'}, with" if level else reaches + " at best" * several
    return f"{capital(columns)} alone {verb} {values}."


def _rivals(row: Record, rows: Sequence[Record]) -> list[Record]:
    """Return wear and the device, where either alone beats chance and is not shown to trail the model."""
    found = (_companion({**row, "condition": name}, "baseline", rows) for name in ("wear", "device"))
    return [base for base in found if base and not _may_guess(base) and base["value"] >= (row["low"] or 0)]


def _rival(base: Record) -> str:
    what = "How much was recorded" if base["condition"] == "wear" else "The device"
    return f"{what}, without the signals, reaches {measured(base)}."


def _gain(row: Record, rows: Sequence[Record]) -> str:
    """Say what the model adds, which is measured on both together and so is no difference of the two."""
    both, gain = (_companion(row, part, rows) for part in ("combined", "added"))
    if gain is None:
        return ""
    total = f" {value_of(both)}," if both else ""
    unclear = ", which may be too little to matter" if gain["verdict"] == "inconclusive" else ""
    return f"Adding the model to that gives{total} a gain of {measured(gain)}{unclear}."


def _other_models(rows: Sequence[Record]) -> str:
    values = [row["value"] for row in rows[1:]]
    ends = list(dict.fromkeys(number(end(values)) for end in (min, max))) if values else []
    subject = "models that were tried reach" if len(values) > 1 else "model that was tried reaches"
    return f"The other {subject} {' to '.join(ends)}." if ends else ""

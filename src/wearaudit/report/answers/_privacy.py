"""Can participants be recognised: first by their habits, which is what differs between studies."""

from collections.abc import Sequence
from operator import itemgetter

from wearaudit.catalogue import SAME_PERIOD
from wearaudit.report._figures import grouped
from wearaudit.report._findings import (
    ASSESS_IT,
    harm,
    held_days,
    is_attack,
    meaning,
    statement,
    worst_of,
)
from wearaudit.report._inputs import is_synthetic
from wearaudit.report._lookup import Record, is_baseline, is_headline, is_judged, metric_of, section_of
from wearaudit.report._wording import (
    MAX_SENTENCE,
    clip,
    key_text,
    listed,
    measured,
    number,
    participants,
    span,
    value_of,
)
from wearaudit.report.answers._evidence import OUTSIDE, Evidence, Reply, joined, level_of

CENTRAL = ("privacy.risk",)
ADVICE = dict.fromkeys(
    ("unconfirmed", "inconclusive"),
    "The risk is not shown to be acceptable: treat these as personal data.",
)

_OPENINGS = {
    "confirmed": "Yes.",
    "unconfirmed": "Probably, though among so many tests chance could explain it.",
    "inconclusive": "There are too few people to tell whether the risk is acceptable.",
    "within": "These attacks failed to exceed the accepted risk; a stronger one may.",
}
_BY_HABITS = {
    "inconclusive": "Perhaps by their habits; there are too few people to tell.",
    "within": "Not by their habits, in the attacks tried.",
}
_INVENTED = "These attacks were on invented people, and say nothing of the risk to real ones."
_UNCONFIRMED = "One attack seems to succeed, though among so many tests chance could explain it."


def decides(row: Record) -> bool:
    """Return whether a row is an attack on the data or the model as they stand."""
    if row["metric"] == "matched_share":
        return row["variant"] is None
    if row["metric"] == "release_risk":
        return section_of(row["section"]).weight > 0
    if row["metric"] == "training_membership_auroc":
        return is_headline(row)
    # A checklist that finds nothing does not show that nobody can be recognised.
    if row["section"] == "privacy.identifiers":
        return False
    return (
        is_judged(row) and is_headline(row) and not is_baseline(row) and section_of(row["section"]).weight > 0
    )


def speak(evidence: Evidence) -> Reply:
    """Word a linkage test, a protected release, the attacks on a study, or whatever else was tried."""
    rows = evidence.deciding
    for row in rows:
        if row["metric"] == "matched_share":
            return _link(row, evidence.rows)
    if risks := [row for row in rows if row["metric"] == "release_risk"]:
        return _release(max(level_of(risks)[1], key=itemgetter("value")))
    habits = [row for row in rows if is_attack(row) and row["condition"] is None]
    released = [row for row in rows if is_attack(row) and row["condition"] == SAME_PERIOD]
    others = [row for row in rows if not is_attack(row)]
    if unsettled := [row for row in others if not is_judged(row)]:
        return _unsettled(unsettled[0], _others([row for row in others if is_judged(row)], alone=False))
    told = [_habits(habits, alone=not released), _others(others, alone=not habits and not released)]
    if released:
        level, worst = level_of(released)
        row = max(worst, key=itemgetter("value"))
        usual = ", as in almost any unprotected data" if level in OUTSIDE else ""
        holds = f"Someone who holds {held_days(row)} from the data themselves"
        found = f"{holds} finds {value_of(row)} of people{usual}."
        # It is an aside only if it does not decide the answer.
        is_aside = bool(habits) and level_of(habits)[0] == level_of([*habits, *released])[0]
        opening = "" if habits else _OPENINGS[level]
        told.append(Reply("", found, [row]) if is_aside else Reply(joined(opening, found), "", [row]))
    quoted = [row for reply in told for row in reply.quoted]
    sentence, aside = joined(*(reply.sentence for reply in told)), joined(*(reply.aside for reply in told))
    if evidence.run["command"] == "audit" and all(map(is_synthetic, evidence.inputs or [{}])):
        return Reply(joined(_INVENTED, sentence), aside, quoted, ASSESS_IT, is_open=True)
    return Reply(sentence, aside, quoted)


def _habits(rows: Sequence[Record], *, alone: bool) -> Reply:
    if not rows:
        return Reply("")
    level, worst = level_of(rows)
    row = worst_of(worst) if level in OUTSIDE else max(worst, key=itemgetter("value"))
    studies = [max(own, key=itemgetter("value")) for own in grouped(rows, ["study"])]
    place = f" in {key_text(row, 'study')}" if len(studies) > 1 else ""
    chance = f"; chance is {number(row['chance'], metric_of(row))}" if row["chance"] is not None else ""
    opening = (_OPENINGS if alone else _OPENINGS | _BY_HABITS)[level]
    sentence = (
        f"{opening} With {held_days(row)} from another period, an attacker picked out "
        f"{measured(row, spelled=True)} of {participants([row]) or 'people'}{place}{chance}."
    )
    rest = [f"{value_of(one)} in {key_text(one, 'study')}" for one in studies if one["study"] != row["study"]]
    return Reply(joined(sentence, f"The best attack found {listed(rest)}." if rest else ""), "", [row])


def _others(rows: Sequence[Record], *, alone: bool) -> Reply:
    """Word attacks of any other kind: those that succeeded and, if there is nothing else, the rest."""
    level, worst = level_of(rows)
    if not rows or (level not in OUTSIDE and not alone):
        return Reply("")
    inferred = [row for row in worst if row["metric"] == "inference_auroc" and level in OUTSIDE]
    rest = [
        row for row in rows if row["metric"] != "inference_auroc" and (alone or row["verdict"] == "outside")
    ]
    kinds = [
        worst_of(level_of(own)[1])
        for own in grouped(rest or ([] if inferred else rows), ["section", "metric"])
    ]
    kinds.sort(key=lambda row: (row["finding"], harm(row), row["verdict"] == "inconclusive"), reverse=True)
    failed = [row for row in kinds if row["verdict"] != "outside"]
    sentences = []
    for row in [row for row in kinds if row["verdict"] == "outside"][:2]:
        sentences += [meaning(row) if row["finding"] else _UNCONFIRMED, statement(row)]
    if inferred:
        names = listed((key_text(row, "attribute") or key_text(row, "task") for row in inferred), 4)
        source = "embeddings" if inferred[0]["section"] == "privacy.embeddings" else "signals"
        sentences.append(f"The {source} {'give' if level == 'confirmed' else 'may give'} away {names}.")
    aside = joined(*map(statement, failed[:2]))
    return Reply(joined(*sentences) or _OPENINGS[level], aside, kinds[:2])


def _unsettled(attack: Record, others: Reply) -> Reply:
    """Tell of an attack that succeeded without a verdict, which no failure of another makes up for."""
    doubt = joined("Perhaps.", statement(attack), clip(attack["note"] or "", MAX_SENTENCE))
    if others.sentence:
        return others._replace(aside=joined(others.aside, doubt), quoted=[*others.quoted, attack])
    advice = "Treat the scores as personal data. To settle it, hold out test people at a training site."
    return Reply(doubt, "", [attack], advice, is_open=True)


def _release(row: Record) -> Reply:
    accepted = span(row["band_low"], row["band_high"], metric_of(row))
    found = f"the stronger attack picked out {measured(row, spelled=True)} of {participants([row])}"
    accepts = f"; {accepted} is accepted" if accepted else ""
    sentence = f"With the defence applied, {found}{accepts}."
    aside = joined(clip(row["note"] or "", MAX_SENTENCE), "Another attack, or more days, may do better.")
    return Reply(sentence, aside, [row])


def _link(matched: Record, rows: Sequence[Record]) -> Reply:
    """Give the first guesses too: in a noisy release many are right though few are confident."""
    expected = (
        f"The attack expects its first guess to be right for {measured(row)}, and may do better."
        for row in rows
        if row["metric"] == "expected_top1_accuracy" and row["value"] is not None
    )
    found = f"Of {participants([matched])} sought, {measured(matched)} have a probable match in the release."
    advice = section_of(matched["section"]).advice
    return Reply(joined(found, *expected), "", [matched], advice)

"""The TRIPOD+AI checklist, in our own words, with what the results can say to each item.

The items and their numbers are those of Collins et al. (2024), BMJ 385, e078378.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wearaudit.catalogue import SUBGROUP
from wearaudit.report._flow import flows_of
from wearaudit.report._inputs import obstacles
from wearaudit.report._lookup import Record
from wearaudit.report._overview import Overview
from wearaudit.report._result import Result
from wearaudit.report._wording import clip, counted, key_text, listed

CITATION = (
    "Collins GS, Moons KGM, Dhiman P, et al. (2024). TRIPOD+AI statement: updated guidance for reporting "
    "clinical prediction models that use regression or machine learning methods. BMJ 385, e078378. "
    "doi:10.1136/bmj-2023-078378"
)

_ITEMS = {
    "1": "Does the title say that a model is built or tested, for whom, and for which outcome?",
    "2": "Does the abstract follow the separate checklist for abstracts?",
    "3a": "What clinical need does the model meet, and which models exist already?",
    "3b": "Whom is it for, where in their care, and who will use it?",
    "3c": "Which inequalities in health between groups are already known?",
    "4": "What did the study set out to do: build a model, test one, or both?",
    "5a": "Where did the training and test data come from, and whom do they represent?",
    "5b": "When were the data collected?",
    "6a": "In which settings, and at how many sites?",
    "6b": "Who could take part?",
    "6c": "Which treatments did people get, and how does the model deal with them?",
    "7": "How were the data cleaned and checked, and was that alike in all groups?",
    "8a": "What exactly is predicted, how far ahead, and how was it ascertained?",
    "8b": "If the outcome takes judgement, who judged it?",
    "8c": "Were those who judged the outcome kept blind?",
    "9a": "How were the candidate inputs picked?",
    "9b": "What is each input, and how and when was it measured?",
    "9c": "If an input takes judgement, who judged it?",
    "10": "Why this many people, and are they enough?",
    "11": "What was done about missing data, and what was left out?",
    "12a": "How were the data divided between training and testing?",
    "12b": "How were the inputs scaled or transformed?",
    "12c": "Which kind of model, how was it tuned, and how was it validated internally?",
    "12d": "How was variation between sites measured?",
    "12e": "By which measures and plots was performance judged?",
    "12f": "Was the model updated or recalibrated, and how?",
    "12g": "How were the predictions under test computed?",
    "13": "Was anything done about a rare outcome, and were the risks recalibrated afterwards?",
    "14": "How was fairness examined or improved?",
    "15": "What does the model put out, and how was any threshold set?",
    "16": "How do the training and test data differ in setting, people, outcome and inputs?",
    "17": "Which ethics committee approved the study, and how did people consent?",
    "18a": "Who paid, and what part did they play?",
    "18b": "Which competing interests do the authors have?",
    "18c": "Where is the protocol, if there is one?",
    "18d": "Where is the study registered, if it is?",
    "18e": "How can others get the data?",
    "18f": "How can others get the code of the analysis?",
    "19": "What part did patients or the public play?",
    "20a": "How many people reached each analysis, and how many had the outcome?",
    "20b": "What were the participants like, in each source of data?",
    "20c": "How do the test people compare with the training people?",
    "21": "How many people and events does each analysis rest on?",
    "22": "Where is the full model, so that others can apply it?",
    "23a": "How well did it do, with intervals, overall and in groups?",
    "23b": "How much did performance vary between sites?",
    "24": "What came of any updating?",
    "25": "What do the results mean, for fairness too, beside earlier studies?",
    "26": "What are the study's limits, and how might they bias it?",
    "27a": "What should be done in use when inputs are poor or missing?",
    "27b": "What must a user do, and know, to use the model?",
    "27c": "What research should come next?",
}
# The items that a section speaks to, when it has a value.
_SECTIONS = {
    "bias.representation": ("5a", "The make-up of the study is measured under Representation bias."),
    "bias.measurement": ("7", "Wear and missing data are compared between groups under Measurement bias."),
    "bias.aggregation": ("12a", "Each prediction came from a model that was trained on other participants."),
    "bias.mitigation": ("14", "Mitigations were tried and costed on held-out people."),
    "transfer.matrix": ("12d", "Each study's model was tested on every other study."),
    "transfer.sites": ("12d", "Performance was measured at each site."),
    "transfer.shift": (
        "16",
        "Differences in inputs and prevalence are measured under Why performance changes.",
    ),
    "transfer.demographics": ("20c", "Each study's ages and sexes are drawn under Who is in each study."),
    "transfer.remedies": ("24", "The gain from each remedy is drawn under What helps."),
    "performance.calibration": ("12e", "A calibration curve is among the figures."),
    "performance.decision": ("12e", "A decision curve is among the figures."),
}


class Item(NamedTuple):
    """One item, and what was measured for it, if anything."""

    number: str
    question: str
    measured: str


def checklist_of(results: Sequence[Result], overviews: Sequence[Overview]) -> list[Item]:
    """Return every item. What is measured is a start for the authors, and never a whole answer."""
    found: dict[str, list[str]] = {number: [] for number in _ITEMS}
    for result, overview in zip(results, overviews, strict=True):
        measured = _measured(result, overview)
        for number in dict(measured):
            texts = " ".join(dict.fromkeys(text for item, text in measured if item == number))
            found[number].append(f"{overview.title}: {texts}" if len(results) > 1 else texts)
    return [Item(number, _ITEMS[number], " ".join(dict.fromkeys(own))) for number, own in found.items()]


def _measured(result: Result, overview: Overview) -> list[tuple[str, str]]:
    records = result.records()
    rows = [row for row in records if row["value"] is not None]
    overall = [row for row in rows if row["section"] == "performance.overall"]
    gaps = (row for row in rows if row["section"] in ("bias.predictions", "bias.aggregation"))
    compared = [
        row for row in gaps if row["reference"] and not row["condition"] and row["attribute"] != SUBGROUP
    ]
    answers = {
        reply.topic: " ".join(reply.sentence.split())
        for reply in overview.answers
        if reply.level not in ("absent", "described")
    }
    studies = [
        f"{clip(study.get('name', 'a table'))} ({counted(study['n_participants'], 'participant')})"
        for study in result.run["inputs"]
        if isinstance(study.get("n_participants"), int)
    ]
    flows = [f"{flow.name}: {flow.n_analysed:,} of {flow.n_enrolled:,} people." for flow in flows_of(records)]
    untried = listed((entry["analysis"] for entry in obstacles(result.skipped)), 8)
    texts = [
        ("5a", studies and f"The data were {listed(studies, 12)}."),
        ("8a", _named("The outcome was {}.", overall, "task")),
        ("11", overview.left_out),
        ("11", flows and "The flow diagram gives each reason for exclusion."),
        ("12c", _named("The models were {}.", overall, "model")),
        ("12e", _named("The measures were {}.", overall, "metric")),
        ("14", _named("Groups were compared by {}.", compared, "attribute")),
        ("20a", flows and "The flow diagram gives the number of people at each step."),
        (
            "20b",
            studies
            and "The table of characteristics gives each study's size and the groups that were measured.",
        ),
        ("21", " ".join(flows)),
        ("23a", answers.get("performance")),
        ("23a", answers.get("bias")),
        ("23b", answers.get("transfer")),
        ("26", untried and f"These could not be assessed in full: {untried}."),
    ]
    sections = {row["section"] for row in rows}
    return [(number, text) for number, text in texts if isinstance(text, str) and text] + [
        entry for section, entry in _SECTIONS.items() if section in sections
    ]


def _named(sentence: str, rows: Sequence[Record], key: str) -> str:
    names = listed((key_text(row, key) for row in rows if row[key]), 12)
    return sentence.format(names) if names else ""

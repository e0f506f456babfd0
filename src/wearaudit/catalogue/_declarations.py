"""What a topic declares: its sections, metrics, conditions and other terms."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

Origin = Literal["data", "model", "either"]

# Values of keys that an audit writes and the report must recognise.
SAME_PERIOD = "same_period"
OTHER_SITES = "the other sites"
SUBGROUP = "worst-served subgroup"

QUESTIONS = {
    "performance": "Does the model work?",
    "bias": "Whom do the data and the model fail?",
    "transfer": "Will the model hold in another study?",
    "privacy": "Can participants be recognised?",
}


@dataclass(frozen=True)
class Section:
    """One analysis.

    Parameters
    ----------
    name
        The ``section`` of its rows: one of `QUESTIONS`, a dot, and a word.
    label
        Its heading.
    definition
        One or two plain sentences: what is measured, and what it cannot show.
    advice
        What to do about a finding here, in one imperative sentence. It may name a command, but no
        other section, which may be absent from the report.
    weight
        Multiplies the harm of its findings. At 0 they are not listed and decide no answer, which suits
        trials of what might be done, such as defences.
    """

    name: str
    label: str
    definition: str
    _: KW_ONLY
    advice: str = ""
    weight: float = 1


@dataclass(frozen=True)
class Metric:
    """One thing that is measured. It also declares its ``_ratio``, ``_difference`` and ``_change``.

    Parameters
    ----------
    name
        The ``metric`` of its rows.
    label
        Its name in a sentence, in lower case, with the unit if it has one.
    definition
        A plain sentence for a reader who has not met it.
    origin
        Whether a gap in it is a fact about the ``data``, which a perfect model would show too, or is
        added by the ``model``. A gap in the predictions themselves, such as the selection rate, may be
        ``either``, and is not held against the model.
    percent
        Print 0.42 as 42%.
    ratio
        1 means no gap, and it is drawn on a log scale.
    chance
        What guessing gives, where that is one number.
    harm
        How much a finding on it matters, from 0 to 1. People exposed or missed by a model are near
        1, a gap in the data near 0.5, and a restatement of another metric near 0.2.
    invalidates
        A finding on it, such as a leak, undermines all else that is said of the model, and comes first.
    above, below
        What it means, in a plain sentence, that the value is above or below its accepted range. A key in
        braces, such as ``{group}``, stands for the row's. Without one, the row's note is used.
    advice
        What to do about a finding on it, in place of its section's advice.
    """

    name: str
    label: str
    definition: str
    origin: Origin
    _: KW_ONLY
    percent: bool = False
    ratio: bool = False
    chance: float | None = None
    harm: float = 0.5
    invalidates: bool = False
    above: str = ""
    below: str = ""
    advice: str = ""


@dataclass(frozen=True)
class Condition:
    """A setting in which a row differs from the headline row.

    Parameters
    ----------
    name
        The ``condition`` of its rows. ``{}`` stands for any text, as in ``week {}``.
    label
        Its name for a reader, in which ``{}`` stands for the same text.
    sections
        The sections in which it may occur. Empty means all, but a name with ``{}`` must list them.
    headline
        Its rows describe things as they are, and count towards an answer. Others are side experiments.
    """

    name: str
    label: str
    definition: str
    _: KW_ONLY
    sections: tuple[str, ...] = ()
    headline: bool = False


@dataclass(frozen=True)
class Term:
    """A value of another key, such as a model's name, that does not explain itself. None need be declared.

    Parameters
    ----------
    baseline
        It is a model that is there to be beaten. It decides no answer, and its findings rank lower.
    """

    key: str
    name: str
    label: str
    definition: str = ""
    _: KW_ONLY
    baseline: bool = False

"""Settings of the bias audit."""

from typing import Literal

from pydantic import Field, field_validator

from wearaudit.config._base import Settings


class Answers(Settings):
    """Questions that only the study team can answer. Each field's description is its question."""

    recruitment: str | None = Field(None, description="Who could not have been recruited, and why?")
    own_device: str | None = Field(
        None, description="Did people need their own phone, wearable or internet connection to take part?"
    )
    known_gaps: str | None = Field(
        None, description="Which gaps in the outcome are known in this population, and what causes them?"
    )
    intended_use: str | None = Field(
        None, description="Which decisions will the model inform, and are they the ones it was evaluated for?"
    )
    costlier_error: str | None = Field(
        None, description="Which costs a person more, a miss or a false alarm, and does the threshold say so?"
    )
    oversight: str | None = Field(
        None, description="Who acts on a prediction, and how can the person see and contest it?"
    )
    monitoring: str | None = Field(
        None, description="How will results by group be checked as users and devices change?"
    )


class LstmSettings(Settings):
    """The three-layer LSTM."""

    width: int = Field(16, ge=1, le=1024, description="Units in each of the three layers.")
    hours_per_step: Literal[1, 2, 3, 4, 6, 8, 12, 24] = Field(
        6, description="Hours that enter the network at each step. No hour is averaged away."
    )
    batch_size: int = Field(128, ge=1, description="Windows in a batch, and more for a rare label.")
    epochs: int = Field(30, ge=1, description="Most passes over the training windows.")
    patience: int | None = Field(
        None,
        ge=1,
        description="Given 100 people, train until 15% of them show no gain for so many passes. "
        "Unset is a short schedule.",
    )
    learning_rate: float = Field(0.01, gt=0, description="Adam's learning rate.")
    dropout: float = Field(0.1, ge=0, lt=1, description="Share of units dropped before the last layer.")


class BiasSettings(Settings):
    """The task, the groups and the models that are audited."""

    task: str | None = Field(
        None,
        description="The task of this audit alone. Unset is activity, or without steps the first label.",
    )
    step_threshold: int | None = Field(
        None, ge=1, description="Steps that make a high-activity day. Unset is the training people's median."
    )
    benefit: bool | None = Field(
        None, description="Whether a positive prediction is good for a person. Unset: yes for activity."
    )
    signals: tuple[str, ...] = Field(
        (),
        description="Signals in a window. Empty is steps for activity, and every known signal for a label.",
    )
    window_days: int | None = Field(
        None,
        ge=1,
        le=28,
        description="Days in a window. Unset is 2, or 14 for a score that is seldom asked for.",
    )
    same_day: bool = Field(
        False, description="For a label, end the window with the labelled day instead of the day before."
    )
    score_threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Score from which a prediction is positive. Unset: 0.5, or a label's rate in training.",
    )
    attributes: tuple[str, ...] = Field((), description="Attributes to audit. Empty is all of them.")
    preset: Literal["paper"] | None = Field(
        None, description='"paper" splits each attribute in two, as Yfantidou et al. do.'
    )
    cuts: dict[str, tuple[float, ...]] = Field(
        default_factory=dict, description="Where an attribute's bands start, such as {age = [45, 65]}."
    )
    reference: dict[str, str] = Field(
        default_factory=dict,
        description='Reference groups, such as {sex = "male"}. Otherwise normal BMI, "no", or the largest.',
    )
    weigh: Literal["days", "people"] = Field("days", description="Whether rates weigh days or people alike.")
    survey_weight: str | None = Field(None, description="The participants' column of survey weights.")
    ages: tuple[float, float] | None = Field(
        None, description="Youngest and oldest age of the target population. Unset is adults, for adults."
    )
    conditions: dict[str, Literal["reported", "measured"]] = Field(
        default_factory=dict,
        description='Such as {hypertension = "measured"}. Where unstated, a verdict must hold either way.',
    )
    models: tuple[Literal["boosted", "lstm"], ...] = Field(
        ("boosted", "lstm"),
        description="Models to train. An outcome of the person gets the trees alone.",
    )
    folds: int = Field(5, ge=2, le=20, description="Folds of people for cross-fitting.")
    intersections: bool = Field(
        True, description="Audit pairs of attributes and find the worst-served group."
    )
    mitigation: bool | None = Field(
        None, description="Try the mitigations and show their cost. Unset: where a model has a clear gap."
    )
    max_windows: int = Field(
        1_000_000, ge=100, description="Beyond so many windows, models are audited on a sample of people."
    )
    max_training_windows: int = Field(40_000, ge=100, description="Most windows that one model trains on.")
    lstm: LstmSettings = Field(default_factory=LstmSettings, description="The three-layer LSTM.")
    answers: Answers = Field(default_factory=Answers, description="The study team's answers.")

    @field_validator("ages")
    @classmethod
    def _youngest_first(cls, ages: tuple[float, float] | None) -> tuple[float, float] | None:
        if ages and not 0 <= ages[0] <= ages[1]:
            raise ValueError(f"give the youngest age first, from 0; found {ages[0]:g} and {ages[1]:g}.")
        return ages

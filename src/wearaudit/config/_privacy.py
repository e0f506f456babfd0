"""Settings of the privacy audit."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from wearaudit.config._base import Settings
from wearaudit.config._release import ReleaseSettings
from wearaudit.config._synthesis import SynthesisSettings

ThesisDesign = Literal["dense_then_flatten", "flatten_then_dense", "koch"]


class ThesisSettings(Settings):
    """The Siamese networks of Svensen (2020), which take minutes to hours on a CPU."""

    networks: tuple[ThesisDesign, ...] = Field(
        (),
        description='Networks to train: "dense_then_flatten" (the best of the thesis), "flatten_then_dense" '
        'and "koch", which needs over 10 GiB of memory.',
    )
    signals: tuple[Literal["heart_rate", "steps"], ...] = Field(
        ("heart_rate",), description="Intraday signals to train them on: heart rate by day, steps by week."
    )
    protocol: Literal["held_out", "seen_people"] = Field(
        "held_out",
        description='"held_out" tests on other people. "seen_people", the protocol of the thesis, tests on '
        "the training people's next recordings.",
    )
    train_chunks: int = Field(7, ge=2, description="Days (weeks, for steps) of each person to train on.")
    test_chunks: int = Field(3, ge=2, description="Days (weeks, for steps) after those, to test on.")
    max_people: int = Field(16, ge=6, le=200, description="A larger study is represented by a sample.")
    epochs: int = Field(5000, ge=1, description="The most epochs.")
    patience: int = Field(10, ge=1, description="Stop after so many epochs without a lower validation loss.")
    seconds: Literal[5, 10, 15, 30, 60, 300] = Field(
        5, description="Seconds between samples. The thesis has 5; steps are never finer than 60."
    )


class PrivacySettings(Settings):
    """Settings of the privacy audit."""

    min_days: int = Field(
        14, ge=2, description="Valid days that a person needs, to be sought in another period."
    )
    probe_days: tuple[Annotated[int, Field(ge=1, le=60)], ...] = Field(
        (1, 3, 7), min_length=1, description="How many days of a person the attacker knows."
    )
    accepted_excess: float = Field(0.09, ge=0, le=1, description="Accepted top-1 accuracy above chance.")
    false_match_rate: float = Field(
        0.1,
        gt=0,
        lt=1,
        description="How often the attacker may name someone for a person who is not released.",
    )
    siamese: bool = Field(True, description="Train the compact Siamese network (needs the extra `neural`).")
    siamese_epochs: int = Field(30, ge=1, description="Its most epochs of 20 batches; few days take fewer.")
    max_people: int = Field(
        600, ge=4, description="Attackers are trained and tested on a sample of at most so many people."
    )
    max_gallery: int = Field(20_000, ge=4, description="The most people among whom the sample is sought.")
    max_days: int = Field(180, ge=2, description="A longer record is represented by its middle days.")
    thesis: ThesisSettings = Field(default_factory=ThesisSettings, description="The networks of the thesis.")
    release: ReleaseSettings = Field(default_factory=ReleaseSettings, description="Defences and releases.")
    synthesis: SynthesisSettings = Field(default_factory=SynthesisSettings, description="Synthetic studies.")

    @field_validator("probe_days")
    @classmethod
    def _ascending(cls, lengths: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(lengths)))

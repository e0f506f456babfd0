"""Write a synthetic study."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from wearaudit._folders import StrPath, check_apart, check_output
from wearaudit._names import names_of
from wearaudit.api._read import ReadingOptions, read
from wearaudit.cohort import COHORT_FILES, Cohort, is_stored, open_cohort, second_recordings
from wearaudit.config import ConfigLike, load_config
from wearaudit.errors import InputError
from wearaudit.execution import open_runner
from wearaudit.privacy.synthesis import (
    BudgetSpent,
    Forecast,
    Request,
    SecureNoise,
    fit_model,
    forecast,
    ledger_path,
    make_request,
    record_release,
    summarise_for,
    write_synthetic,
)


@dataclass(frozen=True, repr=False)
class Synthesis:
    """A synthetic study, and what its holder should know. Only `cohort` may be shared.

    Attributes
    ----------
    cohort
        The invented participants.
    forecast
        The error that was expected. It comes from the real data, outside the guarantee.
    spending
        The epsilon and delta of all the study's synthetic releases that the ledger knows, this one included.
    summary
        What was released and what was not, in a few lines, which is also how this prints.
    """

    cohort: Cohort
    forecast: Forecast
    spending: BudgetSpent
    summary: str

    def __repr__(self) -> str:
        return self.summary


def synthesize(
    cohort: Cohort | StrPath,
    out: StrPath | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    signals: Iterable[str] = (),
    keep: Iterable[str] = (),
    participants: int | None = None,
    days: int | None = None,
    on_forecast: Callable[[Forecast], object] | None = None,
    config: ConfigLike = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Synthesis:
    """Write a cohort of invented participants, with differential privacy for each real one.

    There is no seed: whoever knew it could take the noise away. Each call is a new release, and is added to
    the ledger in the user's data folder. The input is never changed.

    Parameters
    ----------
    cohort
        A cohort, or a study's files, with the reading options of `read`.
    out
        The folder of the synthetic cohort. Without one it lives in a temporary folder.
    epsilon, delta
        The guarantee for one whole participant, added or removed: by default 4 and 1e-6.
    signals
        The signals to release. The first gets the most budget. By default, as many of the commonly used
        signals as the study can afford.
    keep
        The attributes and labels to release.
    participants, days
        The number of invented people, and the length of every record. By default, about those of the study.
    on_forecast
        Called before anything is spent. If it raises an exception, nothing is.
    config
        Settings. Those under ``privacy.synthesis`` and ``privacy.release.ranges`` apply.
    scheduler
        The address of a Dask scheduler, whose workers must be able to read the study.

    Examples
    --------
    >>> import wearaudit
    >>> study = wearaudit.simulate(participants=200, days=14, resolution="day")
    >>> made = synthesize(study, signals=["steps"], keep=["sex", "illness"], participants=50).cohort
    >>> made.synthetic, made.daily_signals, made.attributes, made.tasks, made.participants.height
    (True, ('steps',), ('sex',), ('illness',), 50)
    """
    given = load_config(config).model_dump()
    stated = {"epsilon": epsilon, "delta": delta}
    given["privacy"]["synthesis"] |= {name: value for name, value in stated.items() if value is not None}
    settings = load_config(given)
    source = cohort.store.location if isinstance(cohort, Cohort) else cohort
    if out is not None:
        check_apart(out, source, "the input")
        check_output(out, owned=COHORT_FILES)
        if is_stored(out) and not open_cohort(out).synthetic:
            raise InputError(f"The output '{out}' holds a study that is not synthetic. Name a new folder.")
    study = read(cohort, **reading)
    request = make_request(
        study, settings, signals=names_of(signals), keep=names_of(keep), participants=participants, days=days
    )
    with open_runner(scheduler=scheduler, cache=False) as runner:
        # Someone with two records would otherwise move every sum twice as far as the guarantee allows.
        repeats = second_recordings(study, runner)
        everyone = study.participants["participant"]
        once = study.subset(everyone.filter(~everyone.is_in(repeats.implode()))) if len(repeats) else study
        summaries = summarise_for(once, request, runner)
        expected = forecast(summaries, request)
        if on_forecast:
            on_forecast(expected)
        spending = record_release(study, request.guarantee, runner)
    model = fit_model(summaries, request, SecureNoise(request.guarantee))
    del summaries
    name = "synthetic" if out is None else Path(out).resolve().name
    made = write_synthetic(model, study, out=out, name=name)
    lines = list(_summary(study, made, request, spending))
    if len(repeats):
        lines.insert(
            1, f"Left out {len(repeats):,} second records of participants who are in the study twice."
        )
    return Synthesis(made, expected, spending, "\n".join(lines))


def _summary(study: Cohort, made: Cohort, request: Request, spending: BudgetSpent) -> Iterator[str]:
    yield (
        f"Invented {made.manifest.n_participants:,} participants with {made.manifest.n_days:,} days, at "
        f"epsilon {request.settings.epsilon:g} and delta {request.settings.delta:g} for each real one."
    )
    signals = [f"{name} (hourly)" if name in made.intraday_signals else name for name in made.daily_signals]
    kept = [*made.attributes, *made.tasks]
    yield f"Released: {', '.join([*signals, *kept])}."
    if others := [name for name in study.daily_signals if name not in made.daily_signals]:
        yield f"Signals left out, which --signal can name: {', '.join(others)}."
    asked = [*request.attributes, *request.labels]
    if others := [name for name in (*study.attributes, *study.tasks) if name not in asked]:
        yield f"Columns left out, which --keep can name: {', '.join(others)}."
    for name in request.attributes:
        if name not in kept:
            yield (
                f"Too few participants share a value of {name} to release it. If its values are public, "
                "list them under [privacy.synthesis] categories."
            )
        elif n_empty := made.participants[name].null_count():
            yield f"{n_empty:,} participants have no {name}, which stands for a missing or rare value."
    count = "1 release" if spending.n_releases == 1 else f"{spending.n_releases} releases"
    yield (
        f"Ledger: a total epsilon of {spending.epsilon:g} and delta of {spending.delta:g} over {count} of "
        f"this study ({ledger_path()})."
    )
    if spending.fault:
        yield f"{spending.fault} The true total may be higher."

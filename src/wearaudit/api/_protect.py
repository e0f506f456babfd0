"""Write a release of the real participants."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from wearaudit._folders import StrPath, check_apart, check_output
from wearaudit._lazy import cached_property
from wearaudit._names import names_of
from wearaudit.api._assess import Assessment, assessed
from wearaudit.api._read import ReadingOptions, read
from wearaudit.cohort import COHORT_FILES, Cohort, is_stored, open_cohort
from wearaudit.config import ConfigLike, Defence, load_config
from wearaudit.errors import InputError
from wearaudit.execution import open_runner
from wearaudit.privacy.attack import Attacker, checked_attackers
from wearaudit.privacy.release import RiskNotMetError, Secret, release_cohort
from wearaudit.report import for_terminal


@dataclass(frozen=True, repr=False)
class Release:
    """A defended cohort, with the evidence for it.

    Attributes
    ----------
    cohort
        What may be shared.
    defence
        What was done to its signals.
    summary
        The risk and the cost in a few lines of text, which is also how a release prints.
    """

    cohort: Cohort
    defence: Defence
    summary: str
    _assess: Callable[[], Assessment]

    @cached_property
    def result(self) -> Assessment:
        """The risk and the cost, with what `assess` finds. It describes the input, so do not share it."""
        return self._assess()

    def __repr__(self) -> str:
        return self.summary


def protect(
    cohort: Cohort | StrPath,
    out: StrPath | None = None,
    *,
    max_risk: float | None = None,
    keep: Iterable[str] = (),
    defence: Defence | Mapping[str, Any] | None = None,
    key: bytes | None = None,
    attackers: Iterable[Attacker] = (),
    config: ConfigLike = None,
    seed: int | None = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Release:
    """Write a release that attackers failed on, or write nothing.

    Every release has fresh identifiers and shifted dates, and holds only known signals and the columns
    in `keep`. The input is never changed.

    Parameters
    ----------
    cohort
        A cohort, or a study's files.
    out
        The folder of the release. Without one it lives in a temporary folder.
    max_risk
        The largest share of people whom an attacker may find at the first guess, under either threat,
        at the upper end of the 95% interval. By default 0.09 above chance. The most exposed tenth of
        people, each group and each answer to a kept label may bear three times that. 1 lifts every limit.
    keep
        Attributes, labels and other signals to release. Attributes are generalised.
    defence
        The settings of a defence, over those in `config`. Without any, the mildest that meets the risk
        and keeps group means within 10%.
    key
        At least 16 secret bytes, which make identifiers and dates repeatable. Noise never is.
    attackers
        Your own, each of which takes the place of the built-in one across periods if it does clearly better.
    config, seed
        Settings, and the seed of the attacks. The seed has no part in the release.
    scheduler
        The address of a Dask scheduler, whose workers must be able to read the study and `out`.
    reading
        Options of `read`, for a study's files.

    Raises
    ------
    RiskNotMetError
        If the risk is not shown to be met, or the search meets it only with group means over 10% off.
    InputError
        If the input is bad, or a risk must be measured on a study whose terms forbid that.

    Examples
    --------
    >>> import wearaudit
    >>> study = wearaudit.simulate(participants=20, days=14, resolution="day", signals=["steps"])
    >>> release = protect(study, keep=["sex"], defence={"rounding": 2}, max_risk=1)
    >>> release.cohort.attributes, (release.cohort.daily()["steps"] % 2000).max()
    (('sex',), 0.0)
    """
    settings = load_config(config, seed=seed)
    if defence is not None:
        given = settings.model_dump()
        section = given["privacy"]["release"]
        section["defence"] = (section["defence"] or {}) | dict(defence)
        settings = load_config(given)
    Secret.from_key(key)
    attackers = checked_attackers(attackers)
    if out is not None:
        check_apart(out, cohort.store.location if isinstance(cohort, Cohort) else cohort, "the input")
        check_output(out, owned=COHORT_FILES)
        if is_stored(out) and (open_cohort(out).release is None or open_cohort(out).synthetic):
            raise InputError(f"The output '{out}' holds a study, not a release. Name a new or empty folder.")
    study = read(cohort, **reading)
    name = "release" if out is None else Path(out).resolve().name
    try:
        with open_runner(scheduler=scheduler, cache=False) as runner:
            written = release_cohort(
                study,
                settings,
                runner,
                attackers,
                max_risk=max_risk,
                keep=names_of(keep),
                key=key,
                out=out,
                name=name,
            )
    except RiskNotMetError as refusal:
        raise RiskNotMetError("\n".join(map(for_terminal, str(refusal).splitlines()))) from None
    summary = "\n".join(map(for_terminal, written.sentences))
    # A release without a folder of its own is out of the workers' reach.
    scheduler = None if out is None else scheduler
    assess = partial(
        assessed, "protect", [study, written.cohort], settings, written.rows, scheduler=scheduler
    )
    return Release(written.cohort, written.plan.defence, summary, assess)

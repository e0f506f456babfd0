"""Write a protected release."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wearaudit._folders import StrPath, check_output
from wearaudit._names import names_of
from wearaudit.api._read import read
from wearaudit.api._results import cohort_result
from wearaudit.cohort import COHORT_FILES, Cohort, is_stored, open_cohort
from wearaudit.config import ConfigLike, Defence, load_config
from wearaudit.errors import InputError
from wearaudit.privacy.release import Secret, decide, is_release, write_release
from wearaudit.report import Result, for_terminal


@dataclass(frozen=True, repr=False)
class Release:
    """A protected cohort, with the evidence for it.

    Attributes
    ----------
    cohort
        What may be shared.
    defence
        What was done to its signals.
    result
        The risk and the cost, for the holder. It describes the input, so it is no part of the release.
    summary
        The same in a few lines of text, which is also how a release prints.
    """

    cohort: Cohort
    defence: Defence
    result: Result
    summary: str

    def __repr__(self) -> str:
        return self.summary


class RiskNotMetError(Exception):
    """No defence was shown to meet the risk, so nothing was written."""


def protect(
    cohort: Cohort | StrPath,
    out: StrPath | None = None,
    *,
    max_risk: float | None = None,
    keep: Iterable[str] = (),
    defence: Defence | Mapping[str, Any] | None = None,
    key: bytes | None = None,
    config: ConfigLike = None,
    seed: int | None = None,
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
        at the upper end of the 95% interval. By default 0.09 above chance.
    keep
        Attributes, labels and other signals to release. Attributes are generalised.
    defence
        The settings of a defence, over those in `config`. Without any, the mildest that meets the risk.
    key
        At least 16 secret bytes, which make identifiers and dates repeatable. Noise never is.
    config, seed
        Settings, and the seed of the attacks. The seed has no part in the release.

    Raises
    ------
    RiskNotMetError
        If the risk is not shown to be met.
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
    secret = Secret.from_key(key)
    if out is not None:
        check_apart(out, cohort.store.location if isinstance(cohort, Cohort) else cohort, "the input")
        check_output(out, owned=COHORT_FILES)
        if is_stored(out) and not is_release(open_cohort(out)):
            raise InputError(f"The output '{out}' holds a study, not a release. Name a new or empty folder.")
    study = read(cohort)
    decision = decide(study, settings, max_risk=max_risk, keep=names_of(keep))
    summary = "\n".join(map(for_terminal, decision.account))
    if not decision.approved:
        raise RiskNotMetError(f"{summary}\nNothing was written.")
    result = cohort_result("protect", decision.rows, settings, [study])
    name = "release" if out is None else Path(out).resolve().name
    written = write_release(study, decision.plan, decision.people, secret, out=out, name=name)
    return Release(written, decision.plan.defence, result, summary)


def check_apart(out: StrPath, other: object, what: str) -> None:
    """Refuse an output that is, holds or lies inside another path."""
    for path in other if isinstance(other, list | tuple) else [other]:
        if isinstance(path, str | os.PathLike):
            first, second = (
                Path(out).resolve(),
                Path(os.fspath(path).removeprefix("file://")).expanduser().resolve(),
            )
            if first.is_relative_to(second) or second.is_relative_to(first):
                raise InputError(f"The output '{out}' overlaps {what}. Name a folder apart from it.")

"""Judge any release against its original."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack

from wearaudit._folders import StrPath, check_apart, staged
from wearaudit.api._read import ReadingOptions, read_studies
from wearaudit.api._results import cohort_result
from wearaudit.cohort import Cohort
from wearaudit.config import Config, ConfigLike, load_config
from wearaudit.execution import open_runner
from wearaudit.privacy import assessment
from wearaudit.report import Result, assessment_summary, dossier, release_verdict
from wearaudit.stats import Row

_DOSSIER = "dossier.md"


@dataclass(frozen=True, repr=False, eq=False)
class Assessment(Result):
    """A result that judges a release. It describes the real participants, so it is for the data's holder."""

    _FILES = (_DOSSIER, *Result._FILES)

    @property
    def verdict(self) -> Literal["failed", "inconclusive", "passed"]:
        """Whether the release withstood the attacks.

        It has ``failed`` if some attack's whole interval is over its limit. It has ``passed`` if singling out
        and linkage were tried, and every attack stayed within its limit or did no better than on strangers.
        That means only that these attacks failed. Otherwise it is ``inconclusive``, as it always is for a
        release that `protect` found short of its usual limit.
        """
        return release_verdict(self.estimates.to_dicts(), self.run)

    @property
    def passed(self) -> bool:
        """Whether `verdict` is ``passed``."""
        return self.verdict == "passed"

    def dossier(self) -> str:
        """Return the evidence in Markdown, for an ethics board or an expert to review and sign."""
        return dossier(self.estimates.to_dicts(), self.skipped, self.run)

    def summary(self) -> str:
        """Return the verdict, and what each attack found."""
        return assessment_summary(self.estimates.to_dicts(), self.skipped, self.run)

    def save(self, out: StrPath) -> Path:
        """Write ``dossier.md`` beside the report and its tables, and return the report's path."""
        with staged(out, owned=self._FILES) as folder:
            report = super().save(folder)
            (folder / _DOSSIER).write_text(self.dossier(), encoding="utf-8")
        return Path(out) / report.name


def assess(
    original: Cohort | StrPath,
    release: Cohort | StrPath,
    out: StrPath | None = None,
    *,
    holdout: Cohort | StrPath | None = None,
    generator: Callable[[Cohort], Cohort] | None = None,
    config: ConfigLike = None,
    seed: int | None = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Assessment:
    """Attack a release, made by any tool, and measure what it preserves of its original.

    Parameters
    ----------
    original, release
        Cohorts, or studies' files, with at least one signal in common.
    out
        A folder for the report and ``dossier.md``, apart from the inputs.
    holdout
        People of the same population who had no part in the release, for the nearest-record attack.
    generator
        The function that makes a release from a cohort, for the attack with shadow releases. One that
        `synthesize` made needs none.
    scheduler
        The address of a Dask scheduler, whose workers must be able to read the cohorts.
    reading
        Options of `read`, for whichever input is a study's files.

    Examples
    --------
    >>> import wearaudit
    >>> size = {"participants": 40, "days": 14, "resolution": "day"}
    >>> study, strangers = wearaudit.simulate(**size, seed=1), wearaudit.simulate(**size, seed=2)
    >>> assess(study, study).verdict, assess(study, strangers).verdict
    ('failed', 'passed')
    """
    settings = load_config(config, seed=seed)
    given = [original, release] if holdout is None else [original, release, holdout]
    if out is not None:
        check_apart(
            out, [each.store.location if isinstance(each, Cohort) else each for each in given], "an input"
        )
        Assessment.check_output(out)
    result = assessed(
        "assess", read_studies(given, **reading), settings, generator=generator, scheduler=scheduler
    )
    if out is not None:
        result.save(out)
    return result


def assessed(
    command: str,
    cohorts: list[Cohort],
    settings: Config,
    rows: Iterable[Row] = (),
    *,
    generator: Callable[[Cohort], Cohort] | None = None,
    scheduler: str | None = None,
) -> Assessment:
    """Assess an original, a release and perhaps a holdout, and add the `rows` of the command that asks."""
    original, release, *outside = cohorts
    with open_runner(scheduler=scheduler, cache=False) as runner:
        found = assessment.run(
            original, release, settings, runner, holdout=next(iter(outside), None), generator=generator
        )
    result = cohort_result(command, [*rows, *found], settings, cohorts)
    return Assessment(result.estimates, result.skipped, result.run)

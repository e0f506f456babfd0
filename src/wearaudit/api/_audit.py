"""The main job: every analysis that the data supports."""

import os
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

from wearaudit import bias
from wearaudit._folders import StrPath
from wearaudit._names import names_of
from wearaudit.api._read import read
from wearaudit.api._results import cohort_result
from wearaudit.cohort import Cohort
from wearaudit.config import Config, ConfigLike, load_config
from wearaudit.errors import InputError
from wearaudit.execution import Runner, open_runner
from wearaudit.populations import reference_populations
from wearaudit.report import Result
from wearaudit.stats import Row

Question = Literal["bias", "transfer", "privacy"]
QUESTIONS: tuple[Question, ...] = get_args(Question)


def audit(
    *cohorts: Any,
    out: StrPath | None = None,
    only: Question | Sequence[Question] | None = None,
    config: ConfigLike = None,
    seed: int | None = None,
    population: StrPath | None = None,
    min_group: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    estimator: Any = None,
) -> Result:
    """Audit studies for bias, transfer and re-identification.

    What the data cannot support is listed in `Result.skipped`, with the reason and what would enable it.

    Parameters
    ----------
    cohorts
        One for each study, or a list of them: a `Cohort`, a stored cohort, or anything that `read` takes.
    out
        A folder for ``report.html``, ``results.json`` and ``estimates.csv``. None writes nothing.
    only
        The questions to answer, if not all three.
    config
        Settings, as a TOML file, a mapping or a `Config`.
    seed, population, min_group
        These override the settings of the same name.
    scheduler
        The address of a Dask scheduler, whose workers must be able to read the cohorts.
    cache
        Whether to keep finished stages, and go on from them.
    estimator
        A scikit-learn classifier to audit for bias and transfer.

    Examples
    --------
    >>> import wearaudit
    >>> study = wearaudit.simulate(participants=20, days=20, resolution="day", seed=1)
    >>> result = wearaudit.audit(study, only="transfer", cache=False)
    >>> result.estimates["section"].str.starts_with("transfer.").all()
    True
    """
    settings = load_config(config, seed=seed, population=population, min_group=min_group)
    questions = _questions(only)
    reference_populations(settings.population)
    if out is not None:
        Result.check_output(out)
    # An estimator's code can change without a trace in its parameters, so its stages are never cached.
    with open_runner(scheduler=scheduler, cache=cache and estimator is None) as runner:
        studies = _studies(cohorts)
        if "bias" in questions:
            bias.check_names(studies, settings)
        rows = [
            row for question in questions for row in _answer(question, studies, settings, runner, estimator)
        ]
    result = cohort_result("audit", rows, settings, studies)
    if out is not None:
        result.save(out)
    return result


def _questions(only: str | Sequence[str] | None) -> list[Question]:
    wanted = names_of(only) or QUESTIONS
    for question in wanted:
        if question not in QUESTIONS:
            raise InputError(f"There is no audit '{question}'. Choose from {', '.join(QUESTIONS)}.")
    return [question for question in QUESTIONS if question in wanted]


def _studies(given: Sequence[Any]) -> list[Cohort]:
    sources = given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given
    if not sources:
        raise InputError("No study was given. Name at least one folder, file or cohort.")
    studies: dict[str, Cohort] = {}
    for place, source in enumerate(sources, 1):
        study = read(source)
        if study.name in studies and not isinstance(source, Cohort | str | os.PathLike):
            study = study.renamed(f"{study.name} {place}")
        if study.name in studies:
            raise InputError(
                f"Two studies are both named '{study.name}', so their results could not be told apart. "
                "Import one under another name, with `wearaudit import --name`."
            )
        studies[study.name] = study
    return list(studies.values())


def _answer(
    question: Question, studies: list[Cohort], settings: Config, runner: Runner, estimator: Any
) -> Iterator[Row]:
    """Run one question in stages that see no other question's settings, and so do not depend on them."""
    own = Config(**{name: value for name, value in settings if name == question or name not in QUESTIONS})
    file = Path(own.population or "")
    outside_input = file.read_bytes() if file.is_file() else None
    for subject in [studies] if question == "transfer" else studies:
        yield from runner.cached(_stage, question, subject, own, runner, estimator, outside_input)


def _stage(
    question: Question,
    subject: Cohort | list[Cohort],
    settings: Config,
    runner: Runner,
    estimator: Any,
    _: object,
) -> list[Row]:
    options = {} if question == "privacy" else {"estimator": estimator}
    rows: Iterable[Row] = import_module(f"wearaudit.{question}").run(subject, settings, runner, **options)
    return list(rows)

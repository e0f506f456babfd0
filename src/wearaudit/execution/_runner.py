"""The ordered map over buckets and model fits."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar

from wearaudit.errors import InputError
from wearaudit.execution._cache import Cache
from wearaudit.execution._progress import advance

Item = TypeVar("Item")
Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")
Backend = Callable[[Callable[[Any], Any], list[Any]], Iterator[Any]]


def n_workers() -> int:
    """Return how many tasks run at once here: `WEARAUDIT_WORKERS`, or the cores that this process may use."""
    from joblib import cpu_count

    given = os.environ.get("WEARAUDIT_WORKERS")
    if given and not (given.isdecimal() and int(given) > 0):
        raise InputError(f"WEARAUDIT_WORKERS is '{given}'. Set it to a whole number from 1, or unset it.")
    return int(given or cpu_count())


def _in_threads(function: Callable[[Item], Value], items: list[Item]) -> Iterator[Value]:
    # BLAS has one limit for the process, which must not be lifted when the first of several tasks ends.
    with _one_thread(), _shared_warning_filters():
        pool = ThreadPoolExecutor(n_workers() if len(items) > 1 else 1)
        try:
            yield from pool.map(function, items)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _shared_warning_filters() -> Iterator[None]:
    """Keep the caller's warning filters whole while threads fit models.

    scikit-learn empties and refills the process's filters during a fit. Another thread that sees them empty
    reports a misuse that never happened, or shows what is meant for a library's developers, and no filter
    can stop either just then.
    """
    spurious = "`sklearn.utils.parallel.delayed` should be used"
    for_developers = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning
    with warnings.catch_warnings():
        show = warnings.showwarning

        def show_others(message: Warning | str, *details: Any, **more: Any) -> None:
            if not (isinstance(message, for_developers) or str(message).startswith(spurious)):
                show(message, *details, **more)

        warnings.showwarning = show_others
        warnings.filterwarnings("ignore", spurious)
        yield


def _one_thread() -> Any:
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Find the libraries that have threads. That takes milliseconds, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _single_threaded(function: Callable[[Item], Value], item: Item) -> Value:
    """Run one task on one core, which also makes its sums the same whatever the number of workers."""
    with _one_thread():
        return function(item)


@dataclass(frozen=True)
class Runner:
    """Runs independent tasks, by default on threads of this process and without a cache."""

    backend: Backend = _in_threads
    cache: Cache | None = None

    # Where a stage runs does not change what it gives.
    cache_key = None

    def map(
        self, function: Callable[[Item], Value], items: Iterable[Item], *, title: str = ""
    ) -> list[Value]:
        """Return `function` of each item, in order. It must be picklable and use no global random state.

        Examples
        --------
        >>> Runner().map(abs, [-1, 2])
        [1, 2]
        """
        tasks = list(items)
        values: list[Value] = []
        advance(title, 0, len(tasks))
        for value in self.backend(partial(_single_threaded, function), tasks):
            values.append(value)
            advance(title, len(values), len(tasks))
        return values

    def cached(
        self, stage: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        """Return what a pure function gives, from the cache if it has run on these arguments before."""
        return stage(*args, **kwargs) if self.cache is None else self.cache.call(stage, args, kwargs)


class _InTurn(Runner):
    def map(
        self, function: Callable[[Item], Value], items: Iterable[Item], *, title: str = ""
    ) -> list[Value]:
        return [function(item) for item in items]


#: For work that is already a task of a runner: one item after another, on the calling thread.
IN_TURN = _InTurn()


@contextmanager
def open_runner(*, scheduler: str | None = None, cache: bool = True) -> Iterator[Runner]:
    """Give a runner on this machine, or on the Dask cluster whose scheduler is at that address."""
    store = Cache.open() if cache else None
    if scheduler is None:
        yield Runner(cache=store)
        return
    from wearaudit.execution._cluster import cluster_backend

    with cluster_backend(scheduler) as backend:
        yield Runner(backend, store)

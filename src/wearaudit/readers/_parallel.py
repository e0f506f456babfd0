"""Reading on several threads without holding more than a few results."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from wearaudit.execution import n_workers

Item = TypeVar("Item")
Value = TypeVar("Value")

# Memory grows with each person in flight, and past this the writer of the cohort sets the pace.
_MAX_THREADS = 8
_thread = threading.local()


def in_parallel(function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
    """Yield `function` of each item, in order.

    Only the outermost call with several items starts threads: people where there are many, and
    otherwise the files of the one person.
    """
    alone = len(items) < 2 or getattr(_thread, "pooled", False)
    if alone or (n_threads := min(n_workers(), len(items), _MAX_THREADS)) < 2:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_thread, "pooled", True))
    pending: deque[Future[Value]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

"""The same ordered map, on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from wearaudit.errors import InputError

CONNECT_SECONDS = 4
WORKER_SECONDS = 30


@contextmanager
def cluster_backend(address: str) -> Iterator[Callable[[Callable[[Any], Any], list[Any]], Iterator[Any]]]:
    """Connect to a scheduler. TLS and every other setting come from Dask's own configuration."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install the extra: pip install '.[cluster]'") from None
    # Made in two steps so that a failed one can be closed: left to the garbage collector, it can deadlock
    # the process's next connection.
    client: Any = Client.__new__(Client)
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        with suppress(AttributeError):  # It failed before there was anything to close.
            client.close()
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Check that it runs and that Dask's TLS "
            "settings suit it, or leave the scheduler out to run on this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at '{address}' has no workers. Start some with `dask worker {address}`."
            ) from None
        yield partial(_on_cluster, client)


def _on_cluster(client: Any, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
    # Arguments travel in the graph and are not scattered: scattered data dies with its worker, whereas the
    # scheduler runs a lost task again. Each item is wrapped so that Dask does not read it as a task.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = [client.submit(partial(function, item), pure=False) for item in items]
    try:
        for future in futures:
            yield future.result()
    finally:
        client.cancel(futures)

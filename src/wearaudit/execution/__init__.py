"""Where work runs: threads on this machine or a Dask cluster, behind one ordered map, with a cache."""

from wearaudit.execution._cache import Cache, clear_cache
from wearaudit.execution._progress import advance, listening, stage
from wearaudit.execution._runner import IN_TURN, Runner, n_workers, open_runner

__all__ = [
    "IN_TURN",
    "Cache",
    "Runner",
    "advance",
    "clear_cache",
    "listening",
    "n_workers",
    "open_runner",
    "stage",
]

"""What to store of the devices that a table names as the sources of its readings."""

from collections import defaultdict

from wearaudit.readers._device_names import OTHER, WATCH, describe_source
from wearaudit.readers.plain._column import Column
from wearaudit.readers.plain._table_set import TableSet

_SHARED_BY = 5


def source_labels(table_set: TableSet, column: Column) -> dict[str, str]:
    """Return what to store for each source. An unknown one may name its owner, unless many share it."""
    participants: dict[str, set[str]] = defaultdict(set)
    for rows in table_set.batches(text=[column]):
        for participant, source in rows.select("participant", "source").drop_nulls().unique().rows():
            participants[source].add(participant)
    return {source: _label(source, len(owners)) for source, owners in participants.items()}


def _label(source: str, n_participants: int) -> str:
    label, rank = describe_source(source)
    if rank == WATCH and "apple" not in source.lower():
        # Only in HealthKit's own files is any watch an Apple Watch.
        label, rank = "watch", OTHER
    return source if rank == OTHER and n_participants >= _SHARED_BY else label

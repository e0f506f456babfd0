"""Stop an import whose participants do not add up, or that would lose a large part of a signal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from wearaudit.cohort import SIGNALS, Cohort, Part, Piece
from wearaudit.errors import InputError
from wearaudit.readers._declarations import StudyDeclaration
from wearaudit.readers._ledger import ImportLedger
from wearaudit.readers._spellings import loose_key

ACCEPT_LOSS = 'To go on without them, write accept = ["lost_values"] at the top of study.toml.'

_NOT_SIGNALS = ("participant", "date", "day", "weekday")
_FEWEST_LOST = 10
_FEWEST_ROW_NUMBERS = 20
_SPELLING_REMEDY = (
    'Make the spellings agree, or write participant_ids = "loose" at the top of study.toml to take them for '
    'one person. If they are different people, write participant_ids = "exact".'
)


def is_large_loss(n_lost: int, n_given: int, share: float = 0.1) -> bool:
    """Tell whether more than a share of some values would be lost, or of a handful, more than half."""
    return n_lost > 2 and n_lost > (share if n_lost >= _FEWEST_LOST else 0.5) * n_given


class Plausibility:
    """Counts what a reader yields, and checks it against itself and against the cohort that it became."""

    def __init__(self, declared: StudyDeclaration, ledger: ImportLedger) -> None:
        self._declared, self._ledger = declared, ledger
        self._participants: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._signals: defaultdict[str, set[str]] = defaultdict(set)
        self._n_given: Counter[tuple[str, str]] = Counter()
        self._n_not_positive: Counter[tuple[str, str]] = Counter()

    def watched(self, parts: Iterable[Part]) -> Iterator[Part]:
        """Pass parts on, and check their participants after the last."""
        for part in parts:
            if isinstance(part, Piece) and "participant" in part.frame:
                self._count(part)
            yield part
        self._check_row_numbers()
        if self._declared.participant_ids is None:
            self._check_spellings()
        if "unshared_participants" not in self._declared.accept:
            self._check_shared()

    def _count(self, piece: Piece) -> None:
        kind = piece.table if piece.table in ("participants", "labels") else "signals"
        origin = piece.origin or f"the {kind}"
        participants = piece.frame["participant"].rle().struct["value"].unique().drop_nulls().cast(pl.String)
        self._participants[kind, origin].update(participants)
        if piece.table == "intraday" and "value" in piece.frame:
            values = piece.frame.select(pl.col("value").alias(piece.signal or ""))
        elif piece.table == "daily":
            values = piece.frame.drop(_NOT_SIGNALS, strict=False)
        else:
            return
        self._signals[origin].update(values.columns)
        for column in values:
            self._n_given[piece.table, column.name] += column.count()
            if column.name in SIGNALS and column.dtype.is_numeric():
                self._n_not_positive[piece.table, column.name] += int((column <= 0).sum())

    def _check_row_numbers(self) -> None:
        for origin, (column, n_rows) in self._ledger.guessed_participants.items():
            participants = self._participants.get(("signals", origin), set())
            others = set().union(
                *(found for (_, name), found in self._participants.items() if name != origin)
            )
            if (
                len(participants) == n_rows >= _FEWEST_ROW_NUMBERS
                and len(participants & others) < 0.9 * n_rows
            ):
                raise InputError(
                    f"Column {column!r} of {origin} was taken for the participant, but it has another value "
                    f"in each of the {n_rows:,} rows, so it is probably a row number. Say which column "
                    f"holds the participant with --column participant=NAME, even if it is {column!r}. If "
                    "each file is one person, use --participant-from file."
                )

    def _check_spellings(self) -> None:
        everyone = pl.Series(sorted(set().union(*self._participants.values())), dtype=pl.String)
        if n_twins := len(everyone) - everyone.str.to_lowercase().n_unique():
            raise InputError(
                f"Some identifiers differ only in letter case, like P01 and p01, so {n_twins:,} participants "
                f"would be counted twice. {_SPELLING_REMEDY}"
            )
        # Within one table, 007 and 7 are two people.
        twins = everyone.to_frame("id").group_by(loose_key(everyone).alias("key")).agg("id")["id"]
        spellings = [set(ids) for ids in twins.filter(twins.list.len() > 1).to_list()]
        if n_twins := sum(not any(map(ids.issubset, self._participants.values())) for ids in spellings):
            raise InputError(
                f"The tables write the identifiers of {n_twins:,} participants with different leading zeros "
                f"or decimals, like 007, 7 and 7.00, so their rows do not match. {_SPELLING_REMEDY}"
            )

    def _check_shared(self) -> None:
        measured = {
            origin: participants
            for (kind, origin), participants in self._participants.items()
            if kind == "signals"
        }
        everyone = set().union(*measured.values())
        for (kind, origin), participants in self._participants.items():
            if kind != "signals":
                _require_shared(origin, participants, "the signals", everyone)
            elif len(measured) > 1:
                # Tables of one signal are waves or sites, with people of their own. Others describe the same.
                alike = {name for name in measured if self._signals[name] & self._signals[origin]}
                own = set().union(*(measured[name] for name in alike))
                others = set().union(*(found for name, found in measured.items() if name not in alike))
                if min(len(own), len(others)) > 2 and own.isdisjoint(others):
                    _require_shared(origin, own, "the other signals", others)

    def check(self, cohort: Cohort) -> None:
        """Refuse a cohort that has lost a large part of a signal or of a basic attribute."""
        if "lost_values" in self._declared.accept:
            return
        dropped = Counter(cohort.dropped)
        for (table, signal), n_given in self._n_given.items():
            origins = sorted(origin for origin, signals in self._signals.items() if signal in signals)
            values = f"of the {n_given:,} values of {signal} in {' and '.join(origins[:3])}"
            n = dropped[f"{signal}: contradictory values"]
            if table == "daily" and is_large_loss(n, min(n_given, cohort.manifest.n_days), 0.05):
                raise InputError(
                    f"{n:,} days have several different values of {signal} in {' and '.join(origins[:3])}, "
                    "and would be lost. The rows are probably of several devices, naps or times of day. If "
                    "a column holds the time of day, name it with --column time=NAME (or clock=NAME for "
                    '1330). Otherwise declare combine = "sum", "mean" or "max" for the column in '
                    f"study.toml, or choose rows with keep_rows. {ACCEPT_LOSS}"
                )
            merged = dropped[f"{signal}: readings merged with another of the same time"]
            summed = cohort.signal(signal).count and signal not in cohort.manifest.sourced_signals
            if table == "intraday" and summed and is_large_loss(merged, n_given):
                raise InputError(
                    f"{merged:,} {values} have the same time as another, and would be lost. The times have "
                    "probably lost their seconds, as in a spreadsheet. Export them again, or declare "
                    'combine = "sum" for the column in study.toml ("max" if they are two devices). '
                    f"{ACCEPT_LOSS}"
                )
            what = "daily values" if table == "daily" else "readings"
            # Zeros and negative numbers stand for no measurement, so nothing is lost with them.
            n_empty = self._n_not_positive[table, signal] if cohort.signal(signal).low > 0 else 0
            n_impossible = dropped[f"{signal}: impossible {what}"] - n_empty
            if is_large_loss(n_impossible, n_given - n_empty, 0.25):
                known = cohort.signal(signal)
                raise InputError(
                    f"{n_impossible:,} {values} are impossible for {known.unit or 'it'}, and would be lost. "
                    "They are probably in another unit, a running total, or a code for a missing value. "
                    f"Declare the column's unit, running_total or missing codes in study.toml. {ACCEPT_LOSS}"
                )
        for attribute in ("sex", "age", "ethnicity", "bmi"):
            n_lost = dropped[f"{attribute}: contradictory values"] + dropped[f"impossible {attribute}"]
            n_kept = cohort.participants[attribute].count() if attribute in cohort.attributes else 0
            if is_large_loss(n_lost, n_lost + n_kept, 0.25):
                raise InputError(
                    f"{n_lost:,} participants have several different values of {attribute}, or an "
                    "impossible one, and would have none. There is probably a row for each visit, another "
                    "unit, or a code for a missing value. In study.toml, choose rows with keep_rows, or "
                    f"declare the missing codes. {ACCEPT_LOSS}"
                )


def _require_shared(name: str, participants: set[str], other_name: str, others: set[str]) -> None:
    n_shared, n_fewer = len(participants & others), min(len(participants), len(others))
    if n_fewer > 1 and 2 * n_shared < n_fewer:
        raise InputError(
            f"Of the {len(participants):,} identifiers in {name}, {n_shared:,} are among the {len(others):,} "
            f"of {other_name}, so the tables barely match. They probably name participants in different "
            "ways, or another column holds them: use --column participant=NAME, or participant_pattern in "
            "study.toml for names of files. If they are different people, write accept = "
            '["unshared_participants"] at the top of study.toml.'
        )

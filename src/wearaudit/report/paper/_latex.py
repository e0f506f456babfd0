"""A table as LaTeX that fits the width of any page."""

import re
from collections.abc import Iterator, Mapping, Sequence

from wearaudit.report._escaping import for_latex
from wearaudit.report._tables import TextTable

# Beside the first column, which names the rows and is repeated if the others need several tables.
_MOST_COLUMNS = 5
# In letters: the most that the first column and any other ask for, and a run that may be broken.
_LABEL, _CELL, _RUN = 22, 12, 12
_PADDING = 3


def latex_table(table: TextTable, caption: str) -> str:
    """Return a `longtable` whose columns share the line's width, with the rows' notes under it."""
    columns = {name: list(map(_breakable, cells)) for name, cells in table.columns.items() if name != "Note"}
    notes = list(dict.fromkeys(filter(None, table.columns.get("Note", ()))))
    first, *others = columns
    for at, note in enumerate(table.columns.get("Note", ())):
        columns[first][at] += rf"\textsuperscript{{({notes.index(note) + 1})}}" if note else ""
    lines = [
        r"% Needs \usepackage{booktabs,longtable}.",
        r"\begingroup\footnotesize\tabcolsep=3pt\emergencystretch=3em",
    ]
    for start in range(0, max(len(others), 1), _MOST_COLUMNS):
        names = [first, *others[start : start + _MOST_COLUMNS]]
        widths = [_width([name, *table.columns[name]], _LABEL if name == first else _CELL) for name in names]
        title = r"\caption*{Continued.}" if start else rf"\caption{{{_breakable(caption)}}}"
        lines += [r"\addtocounter{table}{-1}"] if start else []
        lines += _longtable({name: columns[name] for name in names}, widths, title)
    lines += [
        rf"\noindent\textsuperscript{{({at})}}{_breakable(note)}\par" for at, note in enumerate(notes, 1)
    ]
    return "\n".join([*lines, r"\endgroup", ""])


def _longtable(columns: Mapping[str, Sequence[str]], widths: Sequence[int], title: str) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        # Without the empty space, TeX would not hyphenate a cell's first word.
        return " & ".join(rf"\raggedright\hspace{{0pt}}{cell}" for cell in cells) + r" \tabularnewline"

    shares = (1000 * width // sum(widths) / 1000 for width in widths)
    layout = "".join(rf"p{{\dimexpr {share}\linewidth-2\tabcolsep}}" for share in shares)
    heading = rf"\toprule {line(list(map(_breakable, columns)))} \midrule"
    yield rf"\begin{{longtable}}{{{layout}}}"
    yield rf"{title}\\ {heading} \endfirsthead"
    yield rf"{heading} \endhead"
    yield from map(line, zip(*columns.values(), strict=True))
    yield r"\bottomrule"
    yield r"\end{longtable}"


def _width(cells: Sequence[str], most: int) -> int:
    """Return the letters that a column asks for. Its heading may wrap."""
    return min(max(map(len, [*cells[0].split(), *cells[1:]]), default=0), most) + _PADDING


def _breakable(text: str) -> str:
    """Return LaTeX that prints `text`, and may break a long name, though never an ordinary word or number."""

    def word(letters: str) -> str:
        if len(letters) <= _RUN or re.fullmatch(r"[a-z]{,20}\W?|\W?[-\d,.]+\W*", letters.lower()):
            return for_latex(letters)
        return r"\allowbreak{}".join(map(for_latex, re.findall(".{1,4}", letters)))

    return " ".join(map(word, text.split()))

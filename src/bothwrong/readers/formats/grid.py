"""A table as it lies in a file, and how to find its header."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from bothwrong.readers import limits, names
from bothwrong.readers.part import NoResultsError

ROW = "\0row"  # a column of row numbers, under a name that no file uses
TOP_ROWS = 100  # enough to tell a title from a header


@dataclass(frozen=True)
class Grid:
    name: str
    format: str
    columns: Sequence[str]
    # Gives `columns` and ROW. It is told which columns repeat a few values, or None for a peek.
    batches: Callable[[Collection[str] | None], Iterator[pl.DataFrame]]
    unit: str = "row"
    from_spreadsheet: bool = False
    left_out: Counter[str] = field(default_factory=Counter)

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


def numbered(batch: pl.DataFrame, first: int) -> pl.DataFrame:
    return batch.with_row_index(ROW, first)


def find_header(name: str, rows: Sequence[Sequence[str]], known: Collection[str] = ()) -> int:
    """The first row that is as full as the body: titles and notes above it are emptier."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise NoResultsError("empty-file", f"{name} is empty.")
    body = [count for count in filled if count]
    lower = sorted(body[len(body) // 2 :])
    typical = lower[len(lower) * 3 // 4]
    # A data frame's index is saved under no name.
    first = next(
        at
        for at, count in enumerate(filled)
        if count >= typical or (count == typical - 1 > 0 and _lacks_first_name(rows, at))
    )
    for at, row in enumerate(rows):
        could_be = at <= first or typical <= 2 or not filled[at - 1] or filled[at] > filled[first]
        if could_be and filled[at] >= max(typical - 1, 2) and _names_item(row, known):
            return at
    return first


def _lacks_first_name(rows: Sequence[Sequence[str]], at: int) -> bool:
    return not rows[at][0].strip() and bool(rows[-1] and rows[-1][0].strip())


def _names_item(row: Sequence[str], known: Collection[str]) -> bool:
    return any(cell.strip() in known or names.names_role(cell, "item") for cell in row)


def column_names(name: str, header: Sequence[str]) -> list[str]:
    """A unique name for each column. Twins keep one folded name, so neither is taken unasked."""
    limits.check_count(name, len(header), limits.COLUMNS, "columns")
    seen: Counter[str] = Counter()
    unique = []
    for at, cell in enumerate(header, 1):
        label = cell.strip() or unnamed(at)
        unique.append(label + "'" * seen[label])
        seen[label] += 1
    return unique


def unnamed(position: int) -> str:
    return f"(column {position})"


def above_header(rows: Sequence[Sequence[str]]) -> Counter[str]:
    return Counter("row{s} above the header" for row in rows if any(map(str.strip, row)))

"""CSV and TSV. Every cell stays text."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import median_low
from typing import TextIO

import polars as pl

from bothwrong.errors import InputError
from bothwrong.readers import limits
from bothwrong.readers.formats import grid
from bothwrong.readers.formats.text import BATCH, open_text, read_line

_SEPARATORS = "\t;,|"
_TOP = 200_000  # characters in which to look for the header


def open_grid(path: Path, name: str, known: Collection[str] = ()) -> grid.Grid:
    csv.field_size_limit(limits.RECORD_BYTES)
    with open_text(path, name) as file:
        top = file.read(_TOP) + read_line(file, name) + read_line(file, name)
    separator = _separator(top)
    rows = _top_rows(top, separator)
    at = grid.find_header(name, rows, known)
    columns = grid.column_names(name, rows[at])

    def batches() -> Iterator[pl.DataFrame]:
        with open_text(path, name) as file:
            for _ in itertools.islice(_reader(file, separator), at + 1):
                pass
            first = at + 2
            while text := _whole_rows(file, name):
                batch = _parse(text, separator, columns, name, first)
                yield grid.numbered(batch, first)
                first += batch.height

    format = "TSV" if separator == "\t" else "CSV"
    left_out = grid.above_header(rows[:at])
    return grid.Grid(name, format, columns, batches, from_spreadsheet=True, left_out=left_out)


def _reader(file: TextIO, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)


def _top_rows(top: str, separator: str) -> list[list[str]]:
    return list(itertools.islice(_reader(io.StringIO(top, newline=""), separator), grid.TOP_ROWS))


def _separator(top: str) -> str:
    """The one that splits the most rows evenly. A decimal comma leaves the header whole."""
    if stated := re.match(r'"?sep=([^\r\n"])"?[\r\n]', top):
        return stated[1]

    def fit(separator: str) -> tuple[int, int]:
        widths = [len(row) for row in _top_rows(top, separator) if row] or [1]
        usual = median_low(widths[len(widths) // 2 :])
        return (widths.count(usual), usual) if usual > 1 else (0, separator == ",")

    return max(_SEPARATORS, key=fit)


def _whole_rows(file: TextIO, name: str) -> str:
    """The next few MB, ending outside any quoted cell."""
    pieces = [file.read(BATCH), read_line(file, name)]
    quotes = sum(piece.count('"') for piece in pieces if '"' in piece)
    size = 0
    while quotes % 2 and (line := read_line(file, name)):
        pieces.append(line)
        quotes += line.count('"')
        size += len(line)
        limits.check_bytes(f"A cell of {name}", size, limits.RECORD_BYTES, "Is a quote left open?")
    return "".join(pieces)


def _parse(
    text: str, separator: str, columns: Sequence[str], name: str, first: int
) -> pl.DataFrame:
    schema = dict.fromkeys(columns, pl.String)
    data = text.encode()
    # Polars is fast but strict. Python's reader takes hand-typed rows, and can name a bad one.
    if not (b'"' in data and (f'{separator} "' in text or text.count('"') % 2)):
        try:
            return pl.read_csv(data, has_header=False, separator=separator, schema=schema)
        except pl.exceptions.PolarsError:
            pass
    rows = list(_checked_rows(text, separator, len(columns), name, first))
    return pl.DataFrame(rows, schema=schema, orient="row")


def _checked_rows(
    text: str, separator: str, width: int, name: str, first: int
) -> Iterator[list[str | None]]:
    reader = _reader(io.StringIO(text, newline=""), separator, strict=True)
    for number in itertools.count(first):
        try:
            row = next(reader, None)
        except csv.Error as error:
            raise InputError(
                "broken-file",
                f"{name}, row {number}: a quoted cell is not closed properly ({error}). "
                'Close the quote, and write a quote inside a cell as "".',
            ) from None
        if row is None:
            return
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                "broken-file",
                f"{name}, row {number}: {len(row)} cells, where the header has {width}. "
                f"Put quotes around any cell that holds {separator!r}.",
            )
        yield [cell or None for cell in row[:width]] + [None] * (width - len(row))

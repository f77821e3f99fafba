"""JSON and JSON Lines that hold a plain table."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bothwrong.errors import InputError
from bothwrong.readers import limits, names
from bothwrong.readers.formats import grid, json_text
from bothwrong.readers.part import NoResultsError

Record = dict[str, Any]
_BATCH_ROWS = 20_000
_DEEPEST = 3  # levels of nested objects that become dotted columns


def numbered_records(path: Path, name: str, *, lines: bool) -> Iterator[tuple[int, Record]]:
    values = json_text.lines(path, name) if lines else enumerate(_rows(path, name), 1)
    for at, (number, value) in enumerate(values):
        if not isinstance(value, dict):
            raise (InputError if at else NoResultsError)(
                "not-a-table",
                f"{name}, {unit(lines)} {number}: each row must be an object, such as "
                '{"item": "q1", "seat": "a", "result": "right"}.',
            )
        yield number, value


def unit(lines: bool) -> str:
    return "line" if lines else "record"


def open_grid(path: Path, name: str, *, lines: bool) -> grid.Grid:
    # Any row may bring a new key, so the columns are known only at the end.
    batches, rows = [], 0
    records = numbered_records(path, name, lines=lines)
    while batch := list(itertools.islice(records, _BATCH_ROWS)):
        limits.check_count(name, rows := rows + len(batch), limits.ROWS, "rows")
        numbers, values = zip(*batch, strict=True)
        cells = [*_columns(values, name), pl.Series(grid.ROW, numbers, pl.UInt32)]
        batches.append(pl.DataFrame(cells))
    if not batches:
        raise NoResultsError("empty-file", f"{name} holds no rows.")
    table = pl.concat(batches, how="diagonal")
    return grid.Grid(
        name,
        "JSON Lines" if lines else "JSON",
        [column for column in table.columns if column != grid.ROW],
        lambda _: table.iter_slices(_BATCH_ROWS * 10),
        unit(lines),
    )


def _columns(records: Sequence[Record], name: str, within: str = "") -> Iterator[pl.Series]:
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    limits.check_count(name, len(keys), limits.COLUMNS, "columns")
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {dict} and within.count(".") < _DEEPEST:
            nested = _columns([value or {} for value in values], name, f"{within}{key}.")
            yield from (column for column in nested if column.name not in keys)
        elif kinds == {bool}:
            yield pl.Series(within + key, values).cast(pl.String)
        else:
            yield text_series(within + key, values if kinds <= {str} else _texts(values))


def _texts(values: Iterable[Any]) -> list[str | None]:
    return [json_text.as_text(value) for value in values]


def text_series(name: str, texts: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(name, texts, pl.String)
    except UnicodeEncodeError:  # half of an emoji, where a tool cut a reply short
        whole = [text and text.encode(errors="replace").decode() for text in texts]
        return pl.Series(name, whole, pl.String)


def _rows(path: Path, name: str) -> list[Any]:
    document = json_text.load(path, name)
    rows = _object_rows(document) if isinstance(document, dict) and document else document
    if not isinstance(rows, list):
        raise NoResultsError(
            "not-a-table",
            f"{name} is neither a log that bothwrong knows nor a table. "
            "A JSON table is a list of objects, one for each row.",
        )
    return rows


def _object_rows(document: Record) -> list[Any] | None:
    """The rows of the shapes that scripts and pandas write."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and _all(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if _all(values, list) and any(names.names_role(key, "item") for key in document):
        return [dict(zip(document, row, strict=True)) for row in itertools.zip_longest(*values)]
    if _all(values, dict):
        return _keyed_rows(document)
    if all(isinstance(value, bool) for value in values) and _are_ids(document):
        return [{"item": key, "result": value} for key, value in document.items()]
    tables = [value for value in values if _all(value, dict)]
    if len(tables) != 1:
        return None
    seat = {key: value for key, value in document.items() if names.names_role(key, "seat")}
    return [{**seat, **row} for row in tables[0]]


def _keyed_rows(document: dict[str, Record]) -> list[Any] | None:
    """An object of columns, or of items. Which it is shows in where the known names are."""
    inner = list(dict.fromkeys(itertools.chain.from_iterable(document.values())))
    if any(names.names_role(key, "item") for key in document):
        return [{key: column.get(at) for key, column in document.items()} for at in inner]
    if any(names.names_role(key, role) for key in inner for role in ("result", "truth")):
        return [{"item": key, **row} for key, row in document.items()]
    return None


def _are_ids(keys: Iterable[str]) -> bool:
    """As against the switches in a file of settings."""
    return all(any(map(str.isdigit, key)) for key in keys)


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)

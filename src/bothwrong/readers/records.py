"""Any table file as plain rows, for items that are yet to be answered."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bothwrong.readers.files import readable
from bothwrong.readers.formats import detect
from bothwrong.readers.formats.grid import ROW


@dataclass(frozen=True)
class Records:
    """CSV and Excel cells are text, or None where empty. JSON and Parquet keep their types."""

    name: str
    format: str
    columns: Sequence[str]
    rows: Sequence[dict[str, Any]]  # a JSON row lacks the keys that it lacked in the file
    numbers: Sequence[int]
    unit: str

    def where(self, index: int) -> str:
        """`rows[index]` as its owner would find it: "items.csv, row 7"."""
        return f"{self.name}, {self.unit} {self.numbers[index]}"


def read_records(path: str | os.PathLike[str], *, sheet: str | None = None) -> Records:
    """Rows that are wholly empty, and titles above the header, are passed over."""
    path, name = Path(path), os.fspath(path)
    with readable(name):
        kind = detect.kind_of(path, name)
        if kind in ("json", "json-lines"):
            return _json_records(path, name, lines=kind == "json-lines")
        grid = detect.open_grid(path, name, kind, sheet)
        rows = [row for batch in grid.batches(None) for row in batch.iter_rows(named=True)]
    rows = [row for row in rows if any(_filled(row[column]) for column in grid.columns)]
    numbers = [row.pop(ROW) for row in rows]
    return Records(name, grid.format, grid.columns, rows, numbers, grid.unit)


def _filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _json_records(path: Path, name: str, *, lines: bool) -> Records:
    from bothwrong.readers.formats import json_table

    found = dict(json_table.numbered_records(path, name, lines=lines))
    columns = list(dict.fromkeys(key for row in found.values() for key in row))
    format = "JSON Lines" if lines else "JSON"
    return Records(name, format, columns, list(found.values()), list(found), json_table.unit(lines))

"""Hands each source to its reader."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias, Unpack

import polars as pl

from bothwrong.errors import InputError
from bothwrong.outcomes import Outcomes
from bothwrong.readers import files
from bothwrong.readers.combine import combine
from bothwrong.readers.formats import detect, frames
from bothwrong.readers.options import ReadOptions, check
from bothwrong.readers.part import Part
from bothwrong.readers.tables.rows import read_grid


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


SourceLike: TypeAlias = str | os.PathLike[str] | Outcomes | pl.DataFrame | pl.LazyFrame | ArrowTable


def read(sources: Sequence[object], **options: Unpack[ReadOptions]) -> Outcomes:
    check(options)
    if len(sources) == 1 and isinstance(sources[0], Outcomes):
        return sources[0]
    if not sources:
        raise InputError("no-results", "Give a file or folder of results.")
    parts: list[Part] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            parts.append(read_grid(frames.open_frame(source, "data frame"), options))
            continue
        with files.readable(os.fspath(source)):
            for path in files.walk(Path(source)) if Path(source).is_dir() else [Path(source)]:
                grid = detect.open_grid(path, str(path), detect.kind_of(path, str(path)))
                part = read_grid(grid, options)
                if "seat" not in part.table.columns:
                    seat = pl.lit(path.stem, pl.Categorical)
                    part = replace(part, table=part.table.with_columns(seat=seat))
                parts.append(part)
    table, notices = combine(parts)
    warnings = (*(warning for part in parts for warning in part.warnings), *notices)
    return Outcomes(table, tuple(part.source for part in parts), warnings)

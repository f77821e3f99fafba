"""Parquet files and data frames, whose columns come typed."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from bothwrong.errors import InputError
from bothwrong.readers import limits
from bothwrong.readers.formats import grid

_BATCH_CELLS = 3_000_000


def open_parquet(path: Path, name: str) -> grid.Grid:
    try:
        frame = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        limits.check_count(name, frame.select(pl.len()).collect().item(), limits.ROWS, "rows")
        columns = frame.collect_schema().names()
    except pl.exceptions.PolarsError as error:
        raise _broken(name, error) from None

    def batches(_: object) -> Iterator[pl.DataFrame]:
        first = 1
        try:
            for batch in frame.collect_batches(chunk_size=_batch_rows(len(columns))):
                yield grid.numbered(batch, first)
                first += batch.height
        except pl.exceptions.PolarsError as error:
            raise _broken(name, error) from None

    return grid.Grid(name, "Parquet", columns, batches)


def open_frame(source: Any, name: str) -> grid.Grid:
    frame = _as_polars(source)
    limits.check_count(name, frame.height, limits.ROWS, "rows")
    rows = _batch_rows(frame.width)
    return grid.Grid(
        name, "data frame", frame.columns, lambda _: grid.numbered(frame, 0).iter_slices(rows)
    )


def _batch_rows(width: int) -> int:
    return max(_BATCH_CELLS // max(width, 1), 1000)


def _broken(name: str, error: Exception) -> InputError:
    cause = str(error).splitlines()[0]
    return InputError("broken-file", f"{name} is broken or cut off ({cause}). Write it again.")


def _as_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if type(source).__module__.partition(".")[0] == "pandas" and hasattr(source, "columns"):
        return _from_pandas(source)
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    raise InputError(
        "bad-source",
        f"A source is a path, or a polars, pandas or Arrow table, not {type(source).__name__}.",
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column: that needs no pyarrow, and takes columns of mixed types."""
    named = [level for level in frame.index.names if level and level not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    elif frame.index.nlevels == 1 and frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names=grid.unnamed(1))
    labels = grid.column_names("The data frame", [str(label) for label in frame.columns])
    return pl.DataFrame(
        [_column(frame.iloc[:, at]).alias(label) for at, label in enumerate(labels)]
    )


def _column(values: Any) -> pl.Series:
    if values.dtype.kind in "biuf" and not hasattr(values.dtype, "na_value"):
        return pl.Series(values.to_numpy(), nan_to_null=True)
    codes, uniques = (values.map(_hashable) if values.dtype == object else values).factorize()
    texts = pl.Series([*(str(value) for value in uniques), None], dtype=pl.String)
    return texts.gather(codes)  # a missing value's code is -1: the last


def _hashable(value: object) -> object:
    return value if isinstance(value, Hashable) else str(value)

"""Helpers for building the flat table of figures, which has one row per pair and class."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from bothwrong.stats.intervals import Flags, Floats, Interval

Columns = dict[str, pl.Series | Floats | Flags]


def first_true(conditions: Mapping[str, Flags], otherwise: str | None = None) -> pl.Series:
    """For each row, the first label whose condition holds."""
    index = np.select(list(conditions.values()), list(range(len(conditions))), len(conditions))
    labels = [*conditions, otherwise]
    return pl.Series(labels, dtype=pl.Enum(list(dict.fromkeys(filter(None, labels))))).gather(index)


def estimate(name: str, interval: Interval, refusals: Mapping[str, Flags]) -> Columns:
    """An estimate's four columns. Where a refusal holds, it stands in place of the numbers."""
    shown = interval.unless(np.any(list(refusals.values()), axis=0))
    return {
        name: shown.value,
        f"{name}_low": shown.low,
        f"{name}_high": shown.high,
        f"{name}_withheld": first_true(refusals),
    }


def prefixed(prefix: str, columns: Columns) -> Columns:
    return {f"{prefix}_{name}": values for name, values in columns.items()}


def frame_of(columns: Columns) -> pl.DataFrame:
    """What is undefined or unbounded becomes null."""
    return pl.DataFrame([_series(name, values) for name, values in columns.items()])


def _series(name: str, values: pl.Series | Floats | Flags) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if values.dtype == bool:
        return pl.Series(name, values)
    return pl.Series(name, np.where(np.isfinite(values), values + 0.0, np.nan), nan_to_null=True)

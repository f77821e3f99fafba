"""What a reader makes of one source, before the sources are put together."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from bothwrong.errors import InputError, Notice
from bothwrong.outcomes import Source


class NoResultsError(InputError):
    """The file is sound, but no results are in it. In a folder, it is skipped and counted."""


@dataclass(frozen=True, eq=False)
class Part:
    table: pl.DataFrame  # in the outcome table's types; no seat column where the file is the seat
    source: Source
    where: Callable[[int], str]  # a row of `table`, as its owner would find it
    warnings: tuple[Notice, ...] = ()

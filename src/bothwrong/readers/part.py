"""What a reader makes of one file or run, before they are put together."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from bothwrong.errors import InputError, Notice


class NoResultsError(InputError):
    """The file is sound, but no results are in it. In a folder, it is skipped and counted."""


class EmptyLogError(NoResultsError):
    """The same, of a tool's log. Skipping it may lose a seat, so it is also warned of."""


@dataclass(frozen=True, eq=False)
class Part:
    table: pl.DataFrame  # in the outcome table's types; no seat column where the file is the seat
    name: str
    format: str
    where: Callable[[int], str]  # a row of `table`, as its owner would find it
    left_out: Counter[str] = field(default_factory=Counter)  # phrases for `wording.phrase`
    score: str | None = None
    warnings: tuple[Notice, ...] = ()
    found: frozenset[str] = (
        frozenset()
    )  # the roles and options, as the user gave them, that applied
    offered: tuple[str, ...] = ()  # the names that those could have given

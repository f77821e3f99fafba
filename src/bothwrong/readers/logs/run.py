"""A run: one model, set up one way, on one task. Readers fill it an entry at a time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from bothwrong.errors import Notice


@dataclass(slots=True)
class Entry:
    """One answer, as a log has it."""

    item: str
    score: Any  # as the tool scored it: a number, a truth value, a word, or None
    fields: Mapping[str, Any] = field(default_factory=dict)  # what --column can reach
    repeat: int = 1
    failure: str | None = None  # why it is unmeasured, whatever its score
    excuse: str | None = None  # why it is unmeasured, if it is scored wrong
    cut: bool = False  # the reply ran into the token limit
    cached: bool = False
    item_hash: str | None = None
    question: str | None = None
    label: str | None = None  # the expected answer
    reply: str | None = None
    answer: str | None = None
    cost: float | None = None
    cost_estimated: bool = False
    latency: float | None = None
    served_model: str | None = None
    measured_at: str | None = None
    key: str | None = None  # by which the tool's `evidence` finds it again
    uid: str | None = None  # the same in every copy of this very answer


@dataclass(frozen=True)
class Headline:
    """What the log says of itself."""

    mean: float | None
    rows: int | None = None
    slack: float = 1e-4
    by_item: bool = False  # the tool averages each item's repeats first


@dataclass(eq=False)
class Run:
    path: Path
    tool: str  # as in a pointer
    model: str
    task: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # all that may change an answer
    settings_known: bool = True  # False where the log leaves some of them out
    started: str = ""
    lineage: str | None = None  # runs that share it are tries at the same work
    score: str | None = None
    one_of_several: bool = False  # the log has other scores too
    headline: Headline | None = None
    verifiable: bool = False
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    left_out: Counter[str] = field(default_factory=Counter)  # noun phrases, with {s} for plurals
    warnings: list[Notice] = field(default_factory=list)
    found: set[str] = field(default_factory=set)  # the user's options that applied
    offered: set[str] = field(default_factory=set)  # the names that such options could give

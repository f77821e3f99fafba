"""What the results rest on: which items, and when they were measured."""

import hashlib
from datetime import datetime

import polars as pl

from bothwrong.outcomes import Outcomes


def items_hash(outcomes: Outcomes) -> str:
    """Of ids, labels, classes and content where known, whatever the order of rows."""
    columns = ("item", "truth", "class", "item_hash")
    items = outcomes.table.with_columns(map(outcomes.column, columns)).select(columns).unique()
    return hashlib.sha256(items.cast(pl.String).sort(columns).write_ndjson().encode()).hexdigest()


def measured_between(outcomes: Outcomes) -> tuple[datetime, datetime] | None:
    if not outcomes.has("measured_at"):
        return None
    when = pl.col("measured_at")
    first, last = outcomes.table.select(first=when.min(), last=when.max()).row(0)
    return first, last

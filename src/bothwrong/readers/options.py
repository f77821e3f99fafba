"""What a user may say about how to read their results."""

import math
from collections.abc import Mapping
from typing import TypedDict

from bothwrong.errors import InputError
from bothwrong.outcomes import SCHEMA

ROLES = (*SCHEMA, "expected", "error", "ignore")
FROM_FIELDS = ("item", "class", "cluster", "truth", "cost", "latency", "item_hash")  # in logs


class ReadOptions(TypedDict, total=False):
    columns: Mapping[str, str]  # role to column; "a+b" joins two, and "" turns a role off
    pass_at: float | None  # a score of at least this is right
    pass_rates: bool  # scores are means over runs
    score: str | None  # which scorer, metric or filter
    judges: bool  # promptfoo's model graders are the seats
    sheet: str | None


def check(options: ReadOptions) -> None:
    if unknown := sorted(set(options) - set(ReadOptions.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    for role in options.get("columns", {}):
        if role not in ROLES:
            raise InputError("bad-column", f"No role '{role}'. The roles: {', '.join(ROLES)}.")
    threshold = options.get("pass_at")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("bad-threshold", f"--pass-at must be a finite number, not {threshold}.")
    if threshold is not None and options.get("pass_rates"):
        raise InputError("bad-threshold", "Give --pass-at or --pass-rates, not both.")

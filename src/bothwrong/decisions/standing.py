"""Whether a recorded decision stands, and the commands that would renew it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from bothwrong.decisions.lock import FILE_NAME, Lock
from bothwrong.decisions.recording import DEFAULT_STALE_AFTER_DAYS
from bothwrong.decisions.staleness import Checkout, Doubt

Status = Literal["holds", "does-not-earn", "undecided", "unknown", "stale"]
EXIT_STATUS: dict[Status, int] = {
    "holds": 0,
    "does-not-earn": 1,
    "undecided": 3,
    "unknown": 3,
    "stale": 4,
}
_SINGULAR = {"columns": "column", "costs": "cost", "challengers": "challenger", "classes": "class"}


def status_of(lock: Lock, doubts: Sequence[Doubt]) -> Status:
    """A verdict of unknown provenance is not known to hold today, whichever way it went."""
    if doubts:
        return "stale" if any(doubt.kind == "stale" for doubt in doubts) else "unknown"
    verdicts = [lock.verdict(result) for result in lock.deciding]
    enough, rules_out = (all, any) if lock.decision.needs == "all" else (any, all)
    if enough(verdict == "earns" for verdict in verdicts):
        return "holds"
    return "does-not-earn" if rules_out(v == "does-not-earn" for v in verdicts) else "undecided"


def remedies(checkout: Checkout, doubts: Sequence[Doubt], path: Path) -> Iterator[str]:
    """Shell commands, from the working directory, that measure only what went stale."""
    wanted = {doubt.remedy for doubt in doubts} - {None}
    if not wanted:
        return
    if (folder := os.path.relpath(checkout.base)) != ".":
        yield shlex.join(["cd", folder])
    arguments = checkout.lock.origin.arguments
    if arguments and wanted != {"record"}:
        seats = dict.fromkeys(doubt.seat for doubt in doubts if doubt.remedy == "remeasure")
        afresh = [word for seat in seats for word in ("--remeasure", str(seat))]
        place = arguments.index("--") if "--" in arguments else len(arguments)
        yield shlex.join(["bothwrong", *arguments[:place], *afresh, *arguments[place:]])
    yield shlex.join(["bothwrong", "record", *_record_arguments(checkout, path)])


def _record_arguments(checkout: Checkout, path: Path) -> Iterator[str]:
    """All that the record was given and the configuration does not give, to be given again."""
    lock, decision = checkout.lock, checkout.lock.decision
    configured = {"plan": "add", **(decision.configured or {})}
    asked = {
        "primary": decision.primary,
        "challengers": decision.challengers if decision.needs == "all" else [],
        "classes": decision.classes,
        **decision.budget,
        "plan": decision.plan,
    }
    flags = {name: value for name, value in asked.items() if value != configured.get(name, [])}
    if (
        checkout.config.decision.stale_after_days is None
        and decision.stale_after_days != DEFAULT_STALE_AFTER_DAYS
    ):
        flags["stale_after_days"] = decision.stale_after_days
    if (name := os.path.relpath(path, checkout.base)) != FILE_NAME:
        flags["lock"] = name
    if lock.origin.kind == "import":
        yield from lock.origin.paths
    for name, value in (lock.origin.reading | flags).items():
        yield from _as_flag("--" + _SINGULAR.get(name, name).replace("_", "-"), value)


def _as_flag(flag: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag] * value
    if flag == "--overlap-marks":
        return [flag, *map(str, value)]
    values = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
    return [
        word
        for one in (values if isinstance(values, list) else [values])
        for word in (flag, str(one))
    ]

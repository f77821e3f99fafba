"""`bothwrong.lock`: a decision and what it rests on. It holds no item text.

Every later release must read each version of this format whole.
"""

import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
import tomli_w
from msgspec import Struct

from bothwrong.analysis.findings import OverlapWord, PlanName, VerdictWord
from bothwrong.errors import InputError
from bothwrong.files import replacing

FILE_NAME = "bothwrong.lock"
VERSION = 1
_HEADER = "# Written by `bothwrong record` and tested by `bothwrong check`. Keep it in git.\n"

Kind = Literal["trial", "exam", "import"]


class _Table(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """TOML has no null, so what is unknown is left out."""


class LockedDecision(_Table, frozen=True, kw_only=True):
    plan: PlanName
    primary: str
    primary_was_chosen: bool = False  # from the results, as none was stated
    challengers: list[str]
    needs: Literal["all", "any"]  # of the challengers to earn; "any" where none was named
    classes: list[str] = []
    stale_after_days: int
    budget_stated: Literal["before", "after", "unknown"]  # the results were in
    budget_changes: list[str] = []
    budget: dict[str, Any] = {}
    configured: dict[str, Any] | None = (
        None  # the [decision] table, to see it change; if it applied
    )


class LockedSeat(_Table, frozen=True, kw_only=True):
    role: str | None = None
    is_model: bool
    model: str | None = None
    served_models: list[str] = []
    oldest_reply: datetime | None = None
    price: dict[str, float] = {}  # as stated in the configuration
    fingerprint: dict[str, str] = {}


class LockedResult(_Table, frozen=True, kw_only=True):
    challenger: str
    classes: list[str] = []
    n: int
    excluded: int = 0
    cells: dict[str, int | float]
    clean_cells: dict[str, int | float] | None = None
    overlap: OverlapWord
    grounding: str | None = None
    add: VerdictWord
    replace: VerdictWord


class Origin(_Table, frozen=True, kw_only=True):
    """Where the results came from. Paths start at `folder`, and that at the lock file's own."""

    kind: Kind
    folder: str
    config: str | None = None
    arguments: list[str] = []  # the words after `bothwrong` that measure again
    paths: list[str] = []  # an exam's source files, or the imported results
    project: str | None = None
    mutants_file: str | None = None
    reading: dict[str, Any] = {}
    columns: list[str] = []  # the fields of a trial's items that seats saw
    items: int
    classes: list[str] = []
    fingerprints: dict[str, str]


class Lock(_Table, frozen=True, kw_only=True):
    version: int
    recorded: date
    oldest_reply: datetime | None = None
    steps: list[str] = []
    decision: LockedDecision
    origin: Origin
    seats: dict[str, LockedSeat]
    results: list[LockedResult]

    @property
    def deciding(self) -> list[LockedResult]:
        return [result for result in self.results if result.classes == self.decision.classes]

    def verdict(self, result: LockedResult) -> VerdictWord:
        return result.add if self.decision.plan == "add" else result.replace


def read_lock(path: Path) -> Lock:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(version := stored.get("version"), int) and version > VERSION:
            problem = f"{path} has format {version}, and this release reads up to {VERSION}."
            raise InputError("lock-too-new", f"{problem} Upgrade bothwrong.")
        lock = msgspec.convert(stored, Lock)
    except FileNotFoundError:
        raise InputError("no-lock", f"There is no {path}. `bothwrong record` writes one.") from None
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise _damaged(path, str(error)) from None
    decided = sorted(result.challenger for result in lock.deciding)
    named = {lock.decision.primary, *lock.decision.challengers}
    if not decided or decided != sorted(lock.decision.challengers) or named != set(lock.seats):
        raise _damaged(path, "its seats and results are not those of its decision")
    return lock


def write_lock(lock: Lock, path: Path) -> None:
    text = _HEADER + tomli_w.dumps(msgspec.to_builtins(lock, builtin_types=(date, datetime)))
    try:
        with replacing(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise InputError("bad-output", f"{path} cannot be written: {error.strerror}.") from None


def _damaged(path: Path, problem: str) -> InputError:
    advice = "After a merge conflict, take either side whole, or delete it and record again."
    return InputError("bad-lock", f"{path} is no lock file that can be read: {problem}. {advice}")

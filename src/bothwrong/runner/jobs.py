"""What goes into the runner, what comes out, and what it says on the way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

from bothwrong.seats import Request, SeatSpec, digest, fingerprint, prices
from bothwrong.store import Store, StoredReply


@dataclass(frozen=True)
class Job:
    seat: SeatSpec
    item: str
    request: Request
    variant: str = ""  # the same request under another variant is asked, and stored, apart
    shown: str | None = None  # what `items` shows as the question; by default, the request

    @property
    def key(self) -> str:
        """Labels are no part of it, so correcting one asks nothing."""
        seen = self.request.seen_by(self.seat)
        return digest([self.item, self.request.repeat, self.variant, seen], length=32)


def seat_key(seat: SeatSpec, kind: str) -> str:
    """The name is part of it: one model under two names is two measurements, not a copy."""
    return digest([kind, seat.name, fingerprint(seat).digest], length=32)


@dataclass
class Progress:
    """Counts of calls over all rounds so far."""

    total: int = 0  # without the reused
    done: int = 0
    unmeasured: int = 0
    reused: int = 0
    spent: float = 0
    unpriced: int = 0  # calls whose cost is unknown, and so missing from `spent`
    note: str = ""  # what it is waiting for


Watcher = Callable[[Progress], None]


class StoredReplies(Sequence[StoredReply]):
    """One reply for each job, in their order. They stay on disk until they are looked at."""

    def __init__(self, store: Store, ids: Sequence[int], seats: Mapping[str, SeatSpec]) -> None:
        self._store, self._ids, self._seats = store, ids, seats

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> StoredReply: ...
    @overload
    def __getitem__(self, index: slice) -> "StoredReplies": ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return StoredReplies(self._store, self._ids[index], self._seats)
        stored = self._store.replies.get(self._ids[index])
        return replace(stored, reply=prices.repriced(self._seats[stored.seat], stored.reply))

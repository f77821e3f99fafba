"""Which of a seat's stored replies a run may reuse."""

from collections.abc import Iterable, Iterator

from bothwrong.runner.jobs import Job, seat_key
from bothwrong.store import Store, StoredReply


def series_to_continue(store: Store, seat_key: str, *, afresh: bool) -> int | None:
    """None for a new series. A fresh measurement that was cut short goes on, not over again."""
    newest = store.replies.newest_series(seat_key)
    if newest is None or (afresh and (newest.complete or not newest.afresh)):
        return None
    return newest.id


def stored_replies(store: Store, kind: str, jobs: Iterable[Job]) -> Iterator[StoredReply]:
    """Those that a run would reuse. Nothing is asked or written."""
    series: dict[str, int | None] = {}
    for job in jobs:
        if (name := job.seat.name) not in series:
            series[name] = series_to_continue(store, seat_key(job.seat, kind), afresh=False)
        if found := store.replies.find(series[name], job.key):
            yield store.replies.get(found)

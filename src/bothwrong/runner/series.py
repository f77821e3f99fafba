"""Which of a seat's stored replies a run may reuse."""

from bothwrong.store import Store


def series_to_continue(store: Store, seat_key: str, *, afresh: bool) -> int | None:
    """None for a new series. A fresh measurement that was cut short goes on, not over again."""
    newest = store.replies.newest_series(seat_key)
    if newest is None or (afresh and (newest.complete or not newest.afresh)):
        return None
    return newest.id

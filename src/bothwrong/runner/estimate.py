"""What a round of jobs would cost, without asking anything."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from bothwrong.runner.jobs import Job, seat_key
from bothwrong.runner.series import series_to_continue
from bothwrong.seats import Tokens, prices
from bothwrong.store import Store
from bothwrong.store.replies import Record

ASSUMED_OUTPUT_TOKENS = 300  # until the seat has replies to go by


@dataclass
class Estimate:
    """One seat's share. A cost of None is unknown."""

    seat: str
    stored: int = 0
    calls: int = 0
    likely_cost: float | None = 0
    most_cost: float | None = 0


def estimate(
    store: Store, kind: str, jobs: Iterable[Job], remeasure: Collection[str] = ()
) -> list[Estimate]:
    seats: dict[str, tuple[Estimate, int | None, Record]] = {}
    for job in jobs:
        name = job.seat.name
        if name not in seats:
            series = series_to_continue(store, seat_key(job.seat, kind), afresh=name in remeasure)
            seats[name] = Estimate(name), series, store.replies.record(series)
        share, series, record = seats[name]
        if store.replies.find(series, job.key):
            share.stored += 1
            continue
        likely, most = _costs(job, record)
        share.calls += 1
        share.likely_cost = _sum(share.likely_cost, likely)
        share.most_cost = _sum(share.most_cost, most)
    return [share for share, _, _ in seats.values()]


def _costs(job: Job, record: Record) -> tuple[float | None, float | None]:
    seat = job.seat
    if seat.kind != "model" and seat.flat_cost is None:
        return record.mean_cost, None
    output = min(round(record.mean_output_tokens or ASSUMED_OUTPUT_TOKENS), seat.output_limit)
    likely = Tokens(prices.likely_input(job.request), output)
    return prices.cost_of(seat, likely), prices.cost_of(seat, prices.most_tokens(seat, job.request))


def _sum(total: float | None, cost: float | None) -> float | None:
    return None if total is None or cost is None else total + cost

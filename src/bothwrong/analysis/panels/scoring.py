"""Scores a panel item by item, so that no seat gains from an answer that was not measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bothwrong.analysis.figures import LEAST_ITEMS
from bothwrong.analysis.findings import Estimate
from bothwrong.analysis.grid import Grid
from bothwrong.analysis.pair_rows import whole_if_whole
from bothwrong.analysis.panels.findings import Score
from bothwrong.stats import voting
from bothwrong.stats.counting import Indices, Matrix, Pairs, count_cells
from bothwrong.stats.intervals import Floats, Interval
from bothwrong.stats.sample import A_WRONG, ONLY_A_WRONG, ONLY_B_WRONG, Sample

Members = Sequence[int]


def at_worst(grid: Grid) -> Matrix:
    """Misses, had every unmeasured answer been wrong."""
    return grid.miss + ~grid.measured


@dataclass(frozen=True)
class Errors:
    """A rule's chance of being wrong on each item: at worst, and as far as was measured."""

    worst: Floats
    known: Floats

    @classmethod
    def none(cls, grid: Grid) -> "Errors":
        return cls(np.zeros(len(grid.item)), np.zeros(len(grid.item)))

    def where(self, items: Matrix, other: "Errors") -> "Errors":
        return Errors(
            np.where(items, self.worst, other.worst), np.where(items, self.known, other.known)
        )


def any_catches(grid: Grid, members: Members) -> Errors:
    """A defect slips by only if all miss it, and any one seat can raise a false alarm."""
    known = grid.miss[list(members)].astype(np.float64)
    worst = known + ~grid.measured[list(members)]
    return Errors(
        *(np.where(grid.clean, 1 - (1 - x).prod(axis=0), x.prod(axis=0)) for x in (worst, known))
    )


def majority(grid: Grid, members: Members) -> Errors:
    """An unmeasured seat casts no vote. If none votes, the item is at worst a miss."""
    votes = grid.measured[list(members)]
    wrong, silent = voting.majority_wrong(grid.miss[list(members)], votes), ~votes.any(axis=0)
    return Errors(np.where(silent, 1.0, wrong), np.where(silent, 0.0, wrong))


def score(grid: Grid, errors: Errors, single: Errors) -> Score:
    defect, clean = grid.defect, grid.clean
    misses, alarms = errors.worst[defect].sum(), errors.worst[clean].sum()
    no_clean = Estimate(None, reason="no-clean-items" if grid.is_critic else "not-critics")
    return Score(
        misses=whole_if_whole(float(misses)),
        unmeasured=whole_if_whole(float(misses - errors.known[defect].sum())),
        miss_rate=_rate(grid, errors, defect),
        false_alarm_count=whole_if_whole(float(alarms)) if clean.any() else None,
        false_alarms=_rate(grid, errors, clean) if clean.any() else no_clean,
        gain=gain(grid, errors, single),
    )


def gain(grid: Grid, errors: Errors, over: Errors) -> Estimate:
    # Where both rest on the same runs, a chance of one half on each side is no disagreement.
    lead = over.worst - errors.worst
    sample = _sample(grid, np.maximum(lead, 0), np.maximum(-lead, 0), grid.defect)
    return _estimate(sample.difference(ONLY_A_WRONG, ONLY_B_WRONG), sample)


def _rate(grid: Grid, errors: Errors, items: Matrix) -> Estimate:
    """The interval reaches down to what it would be, had the unmeasured answers been right."""
    worst, known = (_sample(grid, x, x, items) for x in (errors.worst, errors.known))
    high = worst.share(A_WRONG)
    return _estimate(Interval(high.value, known.share(A_WRONG).low, high.high), worst)


def _sample(grid: Grid, first: Floats, second: Floats, items: Matrix) -> Sample:
    both = np.array([first[items], second[items]])
    cluster: Indices | None = None if grid.cluster is None else grid.cluster[items]
    return count_cells(
        Pairs(np.array([0]), np.array([1])), both, np.ones(both.shape, bool), cluster
    )


def _estimate(interval: Interval, sample: Sample) -> Estimate:
    if sample.n[0] < LEAST_ITEMS:
        return Estimate(None, reason="too-few-items")
    return Estimate(float(interval.value[0]), float(interval.low[0]), float(interval.high[0]))

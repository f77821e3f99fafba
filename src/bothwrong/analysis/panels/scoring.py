"""Scores a panel item by item, so that no seat gains from an answer that was not measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bothwrong.analysis.figures import LEAST_ITEMS
from bothwrong.analysis.findings import Estimate
from bothwrong.analysis.grid import Grid
from bothwrong.analysis.pair_rows import whole_if_whole
from bothwrong.analysis.panels.findings import Score
from bothwrong.stats import voting
from bothwrong.stats.counting import Indices, Matrix, Pairs, count_cells
from bothwrong.stats.intervals import Floats, Interval
from bothwrong.stats.sample import A_RIGHT, A_WRONG, B_WRONG, ONLY_A_WRONG, ONLY_B_WRONG, Sample

Members = Sequence[int]


def at_worst(grid: Grid) -> Matrix:
    """Misses, had every unmeasured answer been wrong."""
    return grid.miss + ~grid.measured


@dataclass(frozen=True)
class Errors:
    """A rule's chance of being wrong on each item: at worst, and as far as was measured."""

    worst: Floats
    known: Floats
    was_chosen: bool = False


def any_catches(grid: Grid, members: Members) -> Errors:
    """A defect slips by only if all miss it, and any one seat can raise a false alarm."""
    known = grid.miss[list(members)].astype(np.float64)
    worst = known + ~grid.measured[list(members)]
    worst, known = (
        np.where(grid.clean, 1 - (1 - x).prod(axis=0), x.prod(axis=0)) for x in (worst, known)
    )
    return Errors(worst, known)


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
    won_and_lost = np.array([np.maximum(lead, 0), np.maximum(-lead, 0)])
    sample = _sample(grid, won_and_lost, grid.defect, errors.was_chosen or over.was_chosen)
    return _estimate(sample.difference(ONLY_A_WRONG, ONLY_B_WRONG), sample)


def beats_chance(grid: Grid, errors: Errors, over: Errors) -> bool:
    """Whether more critics catch what fewer miss more often than they flag what fewer pass."""
    was_chosen, both = errors.was_chosen or over.was_chosen, np.array([over.worst, errors.worst])
    catches = _sample(grid, both, grid.defect, was_chosen).share(ONLY_A_WRONG, A_WRONG)
    flags = _sample(grid, both, grid.clean, was_chosen).share(ONLY_B_WRONG, A_RIGHT)
    return bool(catches.low[0] > flags.high[0])


def _rate(grid: Grid, errors: Errors, items: Matrix) -> Estimate:
    """The interval reaches down to what it would be, had the unmeasured answers been right."""
    sample = _sample(grid, np.array([errors.worst, errors.known]), items, errors.was_chosen)
    worst = sample.share(A_WRONG)
    return _estimate(Interval(worst.value, sample.share(B_WRONG).low, worst.high), sample)


def _sample(grid: Grid, two_rows: Floats, items: Matrix, was_chosen: bool) -> Sample:
    """A choice is tested on half of the items, so its interval is as wide as one half's.

    The mean over halves can be little steadier: a panel that is lucky overall wins many of them.
    """
    both = two_rows[:, items]
    cluster: Indices | None = None if grid.cluster is None else grid.cluster[items]
    pair = Pairs(np.array([0]), np.array([1]))
    sample = count_cells(pair, both, np.ones(both.shape, bool), cluster)
    return replace(sample, inflation=2 if was_chosen else 1)


def _estimate(interval: Interval, sample: Sample) -> Estimate:
    if sample.n[0] < LEAST_ITEMS:
        return Estimate(None, reason="too-few-items")
    return Estimate(float(interval.value[0]), float(interval.low[0]), float(interval.high[0]))

"""How many independent votes the seats give, with the guards on saying so."""

import math

import numpy as np

from bothwrong.analysis.figures import LEAST_ITEMS, LEAST_MISSES
from bothwrong.analysis.findings import Estimate
from bothwrong.analysis.grid import Grid
from bothwrong.analysis.panels.choosing import units
from bothwrong.stats import voting
from bothwrong.stats.intervals import Flags


def voters(defects: Grid) -> Flags:
    """A seat that has no phi, having no answers or only one kind, must not count as a vote."""
    misses, measured = defects.miss.sum(axis=1), defects.measured.sum(axis=1)
    return np.asarray(
        (measured >= min(LEAST_ITEMS, len(defects.item))) & (misses > 0) & (misses < measured)
    )


def effective_votes(defects: Grid) -> tuple[Estimate, float | None]:
    """The estimate, and the mean phi that it comes from."""
    counted = voters(defects)
    miss, measured = defects.miss[counted], defects.measured[counted]
    phi = voting.mean_phi(miss, measured) if counted.sum() > 1 else math.nan
    votes = voting.effective_votes(len(miss), phi)
    refusals = {
        "too-few-items": len(defects.item) < LEAST_ITEMS,
        "too-few-misses": (1 - (1 - defects.miss.astype(float)).prod(axis=0)).sum() < LEAST_MISSES,
        "zero-margin": math.isnan(phi),
        "errors-cancel": math.isinf(votes),
    }
    if reason := next((code for code, holds in refusals.items() if holds), None):
        return Estimate(None, reason=reason), None
    low, high = voting.effective_votes_limits(miss, measured, units(defects))
    return Estimate(votes, min(low, votes), None if math.isinf(high) else max(high, votes)), phi


def all_miss_if_independent(defects: Grid) -> float:
    measured = defects.measured.sum(axis=1)
    return float(np.prod(defects.miss.sum(axis=1)[measured > 0] / measured[measured > 0]))

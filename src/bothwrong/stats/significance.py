"""P-values: exact where the cells are whole, and on per-item means where they are not."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bothwrong.stats import agreement
from bothwrong.stats.intervals import Floats, ratio

_NEGLIGIBLE = 1e-15


def fisher_greater(cells: Floats) -> Floats:
    """Fisher's exact test, one-sided, for more shared misses than chance would give."""
    a, b, c, d = cells
    above_chance = a * d >= b * c
    # Always sum the tail that falls away from the mode; swapping B's columns gives the lower one.
    tail, first = _falling_tail(np.where(above_chance, cells, np.array([b, a, d, c])))
    return np.clip(np.where(above_chance, tail, 1 - tail + first), 0, 1)


def _falling_tail(cells: Floats) -> tuple[Floats, Floats]:
    """The hypergeometric chance of this table or any with more in its first cell, and of this.

    SciPy's own takes longer to import than this takes on 60,000 tables.
    """
    log_ways = special.gammaln(agreement.margins(cells) + 1).sum(axis=0)
    log_ways -= special.gammaln(cells + 1).sum(axis=0) + special.gammaln(cells.sum(axis=0) + 1)
    total = np.ones(cells.shape[1])
    live, term, (a, b, c, d) = np.arange(len(total)), total.copy(), cells
    while live.size:
        a, d = a + 1, d + 1
        term = term * b * c / (a * d)
        b, c = b - 1, c - 1
        total[live] += term
        if not (going := term > _NEGLIGIBLE).all():
            live, term, a, b, c, d = (x[going] for x in (live, term, a, b, c, d))
    first = np.exp(log_ways)
    return total * first, first


def mcnemar(only_a: Floats, only_b: Floats) -> Floats:
    """McNemar's exact test, two-sided, for one seat being better."""
    fewer, more = np.minimum(only_a, only_b), np.maximum(only_a, only_b)
    return np.where(fewer == more, 1.0, np.minimum(2 * special.betainc(more, fewer + 1, 0.5), 1))


def shares_differ(hits: Floats, total: Floats, other_hits: Floats, other_total: Floats) -> Floats:
    """A two-sided z test on two independent shares."""
    pooled = ratio(hits + other_hits, total + other_total)
    variance = np.maximum(pooled * (1 - pooled), 0) * (ratio(1, total) + ratio(1, other_total))
    z = ratio(ratio(hits, total) - ratio(other_hits, other_total), np.sqrt(variance))
    return np.asarray(2 * special.ndtr(-abs(z)))


def mean_above_zero(
    total: Floats, squares: Floats, n: Floats, effect: Floats, degrees: Floats
) -> Floats:
    """A one-sided t test on per-item differences, from their sum and their sum of squares."""
    # Differences that are all the same have no spread, yet n of them are only n votes: the
    # floor keeps the p-value near what a sign test would give.
    spread = np.maximum(ratio(squares - ratio(total**2, n), n - 1), ratio(squares, n**2))
    t = np.where(squares > 0, ratio(total, np.sqrt(spread * n * effect)), 0.0)
    return _upper_tail(t, np.minimum(degrees, n - 1))


def correlation_above_zero(r: Floats, n: Floats, effect: Floats, degrees: Floats) -> Floats:
    """A one-sided t test on the correlation of per-item means."""
    free = np.maximum(n - 2, 0)
    t = r * np.sqrt(free / effect / np.maximum(1 - r**2, _NEGLIGIBLE))
    return _upper_tail(t, np.minimum(degrees, free))


def _upper_tail(t: Floats, degrees: Floats) -> Floats:
    return np.asarray(special.stdtr(np.where(degrees > 0, degrees, np.nan), -t))


def permutation(first: Sequence[int], second: Sequence[int]) -> float:
    """The exact two-sided permutation test on the difference of two groups' means."""
    values = np.array([*first, *second]) - min(*first, *second)
    size, whole = len(first), int(values.sum())
    # ways[k, s] counts the choices of k values that add up to s.
    ways = np.zeros((size + 1, whole + 1))
    ways[0, 0] = 1
    for value in values:
        ways[1:, value:] += ways[:-1, : whole + 1 - value].copy()
    distance = np.abs(np.arange(whole + 1) * len(values) - whole * size)
    as_far = distance >= distance[values[:size].sum()]
    return float(ways[size, as_far].sum() / ways[size].sum())

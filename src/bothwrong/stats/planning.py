"""How many items it takes to tell a figure from a threshold, four times in five."""

import numpy as np

from bothwrong.stats.intervals import Floats, ratio

_POWER_80 = 0.84


def items_for_share(share: Floats, threshold: Floats, critical: Floats) -> Floats:
    threshold = np.clip(threshold, 0, 1)
    gap = np.abs(share - threshold)
    noise = critical * _deviation(threshold) + _POWER_80 * _deviation(share)
    return ratio(noise, gap) ** 2 + ratio(1, gap)


def items_for_difference(
    difference: Floats, discordant: Floats, threshold: Floats, critical: Floats
) -> Floats:
    """`discordant` is the share of items on which the two seats differ."""
    gap = np.abs(difference - threshold)
    return ratio((critical + _POWER_80) ** 2 * (discordant - difference**2), gap**2) + ratio(1, gap)


def _deviation(share: Floats) -> Floats:
    return np.sqrt(np.maximum(share * (1 - share), 0))

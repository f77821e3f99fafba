"""What could be done in place of a panel: nothing, asking one seat twice, or another seat."""

from dataclasses import dataclass

import numpy as np

from bothwrong.analysis.answers import Answers
from bothwrong.analysis.panels import scoring
from bothwrong.analysis.panels.findings import Choice, Score
from bothwrong.analysis.panels.panel import PanelAnalysis
from bothwrong.analysis.panels.rules import Bounds, over_halves
from bothwrong.stats.intervals import Floats


@dataclass(frozen=True)
class Course:
    score: Score
    cost_per_item: float | None


def twice(analysis: PanelAnalysis, single: Choice) -> Course | None:
    """Two runs of the seat, where either one's catch counts. None without repeats."""
    grid, chosen, cost = analysis.grid, analysis.chooser.single, single.cost_per_item
    if not (_runs(grid, grid.seats.index(single.seats[0]))[grid.defect] > 1).any():
        return None
    # Each half's own choice of seat, as for the baseline that this is held against.
    halves = [_two_runs(grid, panel[0]) for panel in chosen.panels]
    errors, lead = (over_halves(each, chosen.unseen) for each in zip(*halves, strict=True))
    score = scoring.score_bounds(grid, errors, lead, was_chosen=chosen.was_chosen)
    return Course(score, cost and 2 * cost)


def _two_runs(grid: Answers, seat: int) -> tuple[Bounds, Bounds]:
    """Their errors, and their lead over one run."""
    runs = _runs(grid, seat)
    repeated = runs > 1
    least, most = grid.at_best[seat], grid.at_worst[seat]
    complete = repeated & (grid.lost[seat] == 0)

    def differ(miss: Floats) -> Floats:
        """The chance that the first of two runs is wrong and the second right."""
        return np.asarray(miss * (1.0 - miss) * runs / np.maximum(runs - 1, 1))

    sign = np.where(grid.clean, 1, -1)
    # Where there is one run, the second is unmeasured.
    errors = Bounds(
        np.where(repeated, least + sign * differ(least), np.where(grid.clean, least, 0)).clip(0, 1),
        np.where(repeated, most + sign * differ(most), np.where(grid.clean, 1, most)).clip(0, 1),
        complete,
    )
    lead = Bounds(
        np.where(repeated, np.minimum(differ(least), differ(most)), 0),
        np.where(repeated, differ(np.clip(0.5, least, most)), most),
        complete,
    )
    return errors, lead


def _runs(grid: Answers, seat: int) -> Floats:
    """Measured or not, on the items that have a measured one."""
    if grid.runs is None:
        return np.zeros(len(grid.item))
    return np.asarray(np.round(grid.runs[seat] / np.maximum(1.0 - grid.lost[seat], 1e-9)))


def replacement(analysis: PanelAnalysis) -> tuple[str, Course] | None:
    """The best seat alone within the limits, where that is not the primary."""
    primary = analysis.findings.primary
    if primary is None:
        return None
    seat, judged = analysis.chooser.best_alone()
    if seat is None or analysis.grid.seats[seat] == primary:
        return None
    cost = float(analysis.cost[seat])
    score = scoring.score(analysis.grid, judged, analysis.chooser.single)
    return analysis.grid.seats[seat], Course(score, None if np.isnan(cost) else cost)

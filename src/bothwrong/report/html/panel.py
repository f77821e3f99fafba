"""The page for a panel."""

from collections.abc import Iterator, Sequence

from bothwrong.analysis.panels.findings import PanelFindings
from bothwrong.analysis.panels.panel import PanelAnalysis
from bothwrong.analysis.pictures import CostPoint, Lineup
from bothwrong.errors import Notice
from bothwrong.report import panel as words
from bothwrong.report import wording
from bothwrong.report.document import Lines
from bothwrong.report.html import sections
from bothwrong.report.html.decision import rough_dollars, whole
from bothwrong.report.html.page import Page, PageOptions
from bothwrong.report.html.parts import Opening, Section, Tile
from bothwrong.report.html.sections import MOST_SEATS_DRAWN
from bothwrong.report.numbers import count, counted, dollars, percent, seconds

_FRONTIER_SHOWN, _LONGEST_HEADLINE = 9, 70


def render(analysis: PanelAnalysis, warnings: Sequence[Notice], options: PageOptions) -> str:
    found = analysis.findings
    named = [*(found.keep.seats if found.keep else ()), *(seat.name for seat in found.seats)]
    seats = list(dict.fromkeys(named))[:MOST_SEATS_DRAWN]
    lineup = Lineup.of(analysis.grid, seats, analysis.grid.defect)
    choices = [*words.best_tables(found), words.rules_table(found)]
    summary = [
        Section("The alternatives", " ".join(words.notes(found)), choices),
        Section("What would change the answer", "", [Lines(list(_tipping_points(analysis)))]),
    ]
    evidence = list(_evidence(analysis, lineup))
    opening = _opening(analysis, options.monthly_items)
    page = Page(opening, summary, evidence, lineup, analysis.outcomes, analysis.seats, warnings)
    return page.render(options)


def _opening(analysis: PanelAnalysis, monthly_items: float | None) -> Opening:
    found = analysis.findings
    decision, *reasons = words.recommendation(found)
    if found.keep and len(decision) > _LONGEST_HEADLINE:
        reasons.insert(0, wording.listed(found.keep.seats, found.keep.size) + ".")
        decision = f"Keep {found.keep.size} of the {len(found.seats)}."
    volume = f", {monthly_items:,.0f} of them a month" if monthly_items else ""
    return Opening(
        question=f"Which of these {counted(len(found.seats), 'seat')} are worth keeping?",
        decision=decision,
        tone="yes" if found.keep else "open",
        reasons=[*reasons, f"{words.votes(found)} {words.all_miss(found)}"],
        next_step="",
        tiles=list(_tiles(analysis, monthly_items)),
        assumptions=f"Assumes that real items are like the {found.n:,} measured{volume}. "
        "Ranges are 95% intervals, from items that took no part in the choice.",
    )


def _tiles(analysis: PanelAnalysis, monthly_items: float | None) -> Iterator[Tile]:
    found = analysis.findings
    if not (found.keep and (score := found.usable(found.keep))):
        return
    items, per = (monthly_items, "a month") if monthly_items else (1000, "per 1,000 items")
    # Production's share of defects is not known here, so a critic's counts are per 1,000 of a kind.
    defects, per_defects = (1000, "per 1,000 defects") if found.is_critic else (items, per)
    catches = [
        whole((x or 0) * defects) for x in (score.gain.value, score.gain.low, score.gain.high)
    ]
    span = (
        f"{catches[1]} to {catches[2]}, over one seat" if found.keep.size > 1 else "it is one seat"
    )
    yield Tile(f"Extra catches {per_defects}", catches[0], span)
    if (cost := found.keep.cost_per_item) is None:
        yield Tile(f"Cost {per}", "Unknown", "the results hold no costs")
    else:
        order = found.keep.order
        note = (
            f"{rough_dollars(order.cost_per_item * items)} if called in turn"
            if order
            else f"{dollars(cost)} an item"
        )
        yield Tile(f"Cost {per}", rough_dollars(cost * items), note)
    if (alarms := score.false_alarms).value is None:
        yield Tile("False alarms", "Not measured", "too few items are labelled clean")
    else:
        counts = f"{count(score.false_alarm_count or 0)} of {found.clean_n:,}"
        yield Tile("False alarms", percent(alarms.value), f"{counts}; {wording.share(alarms)}")
    times = [seat.median_latency for seat in analysis.seats if seat.name in found.keep.seats]
    if None in times:
        yield Tile("Latency", "Not measured", "the results hold no timings")
    else:
        known = [time or 0 for time in times]
        yield Tile(
            "Latency, slowest median",
            seconds(max(known)),
            f"{seconds(sum(known))} one after another",
        )


def _tipping_points(analysis: PanelAnalysis) -> Iterator[str]:
    found, cap = analysis.findings, analysis.asked.max_cost_per_item
    if not found.any_catch_is_usable:
        yield "A way to tell which seat is right: then one right answer in a panel would do."
    if found.frontier:
        limit = (
            "no limit on cost is stated" if cap is None else f"the limit is {dollars(cap)} an item"
        )
        yield f"The budget: {limit}. The cost frontier below shows what less money buys."
    if len(found.best) < len(found.seats):
        yield f"Larger panels: none past {counted(len(found.best), 'seat')} was tried."
    yield "A new version or prompt for any seat, or new kinds of item: measure again."


def _evidence(analysis: PanelAnalysis, lineup: Lineup) -> Iterator[Section]:
    found = analysis.findings
    yield sections.shared_misses(lineup, len(found.seats))
    yield from sections.cost_frontier(
        list(_cost_points(found)),
        "Each numbered panel was best at its price, and is judged on items that did not choose it.",
    )
    yield from sections.pair_map(lineup)
    yield from sections.totals_per_repeat([s for s in analysis.seats if s.name in lineup.seats])
    caption = " ".join(["What each seat catches that no other does.", *words.idle_seats(found)])
    yield Section("What each seat adds", caption, [words.seats_table(found)])


def _cost_points(found: PanelFindings) -> Iterator[CostPoint]:
    shown = words.steps_down(found.frontier, _FRONTIER_SHOWN) if found.frontier else []
    for choice in shown:
        if choice.any_catches and choice.cost_per_item is not None:
            yield CostPoint(
                choice.seats, choice.cost_per_item, choice.any_catches.misses, found.n, True
            )
    drawn = {choice.seats for choice in shown}
    for seat in found.seats:
        if seat.cost_per_item is not None and (seat.name,) not in drawn:
            unproven = seat.misses + found.n - seat.measured
            yield CostPoint((seat.name,), seat.cost_per_item, unproven, found.n, False)

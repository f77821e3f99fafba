"""Where an exam's mutants come from, a round at a time, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bothwrong.exams.grader import Grader
from bothwrong.exams.mutants import Edit, Graded

RULES_BUDGET = 2_000
_LEAST_GROWTH = 20


@dataclass(frozen=True)
class Round:
    edits: Sequence[Edit]
    unreadable: Sequence[Graded] = ()  # what a generator offered that is no edit
    calls: int = 0  # to the generator
    is_whole: bool = True  # False where a call must be made again, so that it cannot be frozen

    @property
    def emitted(self) -> int:
        return len(self.edits) + len(self.unreadable)


class Supply(Protocol):
    identity: object  # all that decides its mutants, as JSON; None if there is nothing to freeze
    advice: str  # how to get more, once it has run out

    def after(self, rounds: Sequence[Round]) -> Round | None:
        """The next round, or None at the end."""


class Fixed:
    identity: object = None
    advice = "A fixed set does not grow: add to it, or leave out --mutants."

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = edits

    def after(self, rounds: Sequence[Round]) -> Round | None:
        return None if rounds else Round(self._edits)


class Rules:
    """Every rule down to the depth, then deeper ones: as many again with each round."""

    def __init__(self, grader: Grader, first: Sequence[Edit], depth: int, budget: int) -> None:
        self._grader, self._first, self._budget = grader, first, budget
        self.identity: object = ["rules", depth, budget]
        self.advice = "The built-in rules have no more. Pool more files, or add --generator."

    def after(self, rounds: Sequence[Round]) -> Round | None:
        emitted = sum(one.emitted for one in rounds)
        if (left := self._budget - emitted) <= 0:
            self.advice = f"The budget of {self._budget:,} mutants is spent: raise --max-mutants."
            return None
        if not rounds:
            return Round(self._first[:left])
        edits = self._grader.more_edits(min(max(emitted, _LEAST_GROWTH), left))
        return Round(edits) if edits else None

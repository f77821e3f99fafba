"""What only a trial can know about a comparison: its three steps, and which seats are scripts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Cause = Literal["missing-knowledge", "blind-spot", "chance", "unclear"]


@dataclass(frozen=True)
class Grounding:
    """One class's shared misses, asked again. Counts are of items, and fractional with repeats."""

    a: str
    b: str
    of_class: str | None
    shared: int
    asked: int  # those with a reference, that both seats answered both times
    left_with_reference: float
    left_without: float
    cause: Cause


@dataclass(frozen=True)
class Steps:
    grounding: Sequence[Grounding] | None = None  # None where it was not done
    has_references: bool = False
    budget_changes: Sequence[str] = ()  # what was changed after the results were in
    models: Sequence[str] = ()
    scripts: Sequence[str] = ()

    def cause(self, a: str, b: str, classes: tuple[str, ...]) -> Cause | None:
        of_class = classes[0] if classes else None
        found = (g for g in self.grounding or () if {g.a, g.b} == {a, b} and g.of_class == of_class)
        return next((g.cause for g in found), None) if len(classes) < 2 else None

"""What the user wants decided: which seats, which classes, and the budget."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from bothwrong.errors import InputError


class QuestionOptions(TypedDict, total=False):
    """The fields of `Question`, as the keyword arguments that the verbs take."""

    primary: str | None
    challengers: Sequence[str]
    all_pairs: bool
    classes: Sequence[str]
    max_cost_per_catch: float | None
    min_gain: float | None
    max_loss: float | None
    defect_rate: float | None
    max_false_alarms: float
    max_latency: float | None
    costs: Mapping[str, float]
    verifiable: bool
    overlap_marks: tuple[float, float]


@dataclass(frozen=True)
class Question:
    primary: str | None = None
    challengers: Sequence[str] = ()
    all_pairs: bool = False
    classes: Sequence[str] = ()
    max_cost_per_catch: float | None = None
    min_gain: float | None = None
    max_loss: float | None = None
    defect_rate: float | None = None
    max_false_alarms: float = 0.10
    max_latency: float | None = None
    costs: Mapping[str, float] = field(default_factory=dict)
    verifiable: bool = False
    overlap_marks: tuple[float, float] = (0.2, 0.7)

    def __post_init__(self) -> None:
        for name in ("challengers", "classes"):
            if isinstance(single := getattr(self, name), str):
                object.__setattr__(self, name, (single,))
        for name in ("min_gain", "max_loss", "max_false_alarms", "defect_rate"):
            _check(name, getattr(self, name), 1, "a rate from 0 to 1, such as 0.05 for 5%")
        for name in ("max_cost_per_catch", "max_latency"):
            _check(name, getattr(self, name), math.inf, "a number, 0 or more")
        for name in ("max_cost_per_catch", "defect_rate"):
            if getattr(self, name) == 0:
                raise InputError("bad-budget", f"{_flag(name)} must be more than 0.")
        for cost in self.costs.values():
            _check("cost", cost, math.inf, "US dollars per item, 0 or more")
        if not 0 <= self.overlap_marks[0] < self.overlap_marks[1] <= 1:
            raise InputError("bad-budget", "--overlap-marks takes two rising numbers from 0 to 1.")

    @property
    def has_budget(self) -> bool:
        return self.max_cost_per_catch is not None or self.min_gain is not None


def _check(name: str, value: float | None, most: float, wanted: str) -> None:
    if value is not None and not (math.isfinite(value) and 0 <= value <= most):
        raise InputError("bad-budget", f"{_flag(name)} must be {wanted}, not {value:g}.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")

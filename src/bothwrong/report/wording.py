"""Phrases that every report shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bothwrong.analysis.findings import Estimate, Pair
from bothwrong.report import numbers

WITHHELD = {
    "too-few-items": "too few items",
    "too-few-misses": "too few misses",
    "zero-margin": "a seat is always right or always wrong",
    "errors-cancel": "their misses never coincide",
    "no-misses": "no misses",
    "unknown-cost": "cost unknown",
    "unknown-defect-rate": "defect rate not stated",
    "no-extra-catches": "no extra catches",
    "saves-money": "saves money",
    "no-clean-items": "no clean items",
    "not-critics": "not critics",
    "no-verifier": "no verifier",
    "does-not-turn": "the answer does not turn on it",
}
VERDICTS = {
    "earns": "earns its cost",
    "does-not-earn": "does not earn its cost",
    "undecided": "undecided",
    "no-budget": "no budget stated",
    "insufficient-data": "too little data to say",
}


@dataclass(frozen=True)
class Labels:
    """What sentences call the two seats, and how each is introduced."""

    a: str
    b: str
    a_in_full: str
    b_in_full: str

    @classmethod
    def of(cls, pair: Pair) -> "Labels":
        if pair.a.upper() == "B" or pair.b.upper() == "A":  # the letters would mislead
            return cls(pair.a, pair.b, pair.a, pair.b)
        a, b = (n if n == x else f"{n} ({x})" for n, x in ((pair.a, "A"), (pair.b, "B")))
        return cls("A", "B", a, b)


def with_limits(estimate: Estimate, show: Callable[[float], str], missing: str = "") -> str:
    if estimate.is_open:
        return f"{show(estimate.low or 0)} to {show(estimate.high or 0)}"
    if estimate.value is None:
        return missing or f"not given ({WITHHELD.get(estimate.reason or '', estimate.reason)})"
    low, high = ("unbounded" if end is None else show(end) for end in (estimate.low, estimate.high))
    return f"{show(estimate.value)} [{low}, {high}]"


def share(estimate: Estimate, missing: str = "") -> str:
    return with_limits(estimate, numbers.percent, missing)


def money(estimate: Estimate, missing: str = "") -> str:
    return with_limits(estimate, numbers.dollars, missing)


def coefficient(estimate: Estimate, missing: str = "") -> str:
    return with_limits(estimate, numbers.coefficient, missing)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def listed(names: Sequence[str], most: int = 3, more: str = "more") -> str:
    """Reads "x", "x and y", or "x, y, z and 4 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} {more}"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def about(count: int) -> str:
    """A rough count, to two significant digits."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return f"{-(-count // step) * step:,}"

"""What the panel analysis finds. Field names are the JSON keys."""

from dataclasses import dataclass

from bothwrong.analysis.findings import Estimate


@dataclass(frozen=True)
class Score:
    """How a rule did. Each count has beside it how many more unmeasured answers could add."""

    misses: float  # of the items that the cells cover
    unmeasured: float
    miss_rate: Estimate
    false_alarm_count: float | None
    false_alarms_unmeasured: float | None
    false_alarms: Estimate
    gain: Estimate  # fewer misses than the best single seat, as a share of the items


@dataclass(frozen=True)
class Order:
    """Calling the seats one after another, until one is right."""

    seats: tuple[str, ...]
    cost_per_item: float
    exact: bool


@dataclass(frozen=True)
class Choice:
    """A chosen panel. In its scores, each item is judged by a choice made without that item."""

    size: int
    seats: tuple[str, ...]
    exact: bool  # every panel of this size was tried
    cost_per_item: float | None
    apparent_miss_rate: float | None  # on the items that it was chosen on, which flatter it
    any_catches: Score | None  # None where no panel of this size fits the limits
    majority: Score | None
    order: Order | None


@dataclass(frozen=True)
class Contribution:
    name: str
    misses: float
    measured: int
    sole_catches: float  # items that no other seat gets right
    sole_catches_unmeasured: float  # how many more there may be
    sole_false_alarms: float | None
    sole_false_alarms_unmeasured: float | None
    cost_per_item: float | None

    @property
    def adds_nothing(self) -> bool:
        return self.sole_catches + self.sole_catches_unmeasured < 1e-9


@dataclass(frozen=True)
class PanelFindings:
    n: int
    clean_n: int
    left_out: int  # items that no seat was measured on
    is_critic: bool
    primary: str | None  # a seat that every panel had to keep
    any_catch_is_usable: bool  # for critics, or where something tells which seat is right
    no_vote: tuple[str, ...]  # seats that have no phi
    mean_phi: float | None
    effective_votes: Estimate
    all_miss_if_independent: float | None  # None where unmeasured answers leave it open
    all_miss_if_independent_range: tuple[float, float]  # whichever way they go
    any_catches: Score
    majority: Score
    seats: tuple[Contribution, ...]
    best: tuple[Choice, ...]
    best_majority: tuple[Choice, ...]  # of each odd size, where only a majority is usable
    frontier: tuple[Choice, ...]
    keep: Choice | None  # the smallest panel that no larger one is shown to beat
    most_false_alarms: float | None

    def usable(self, choice: Choice) -> Score | None:
        return choice.any_catches if self.any_catch_is_usable else choice.majority

"""What the unmutated run showed, and what follows from it about which tests a mutant needs."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import msgspec

UNKNOWN = "unknown"  # a change that equals no other
_GUESSES = 8


class Test(msgspec.Struct, frozen=True):
    name: str
    file: str
    cpu: float
    hits: list[int]  # the probes that it ran itself
    reaches: list[int]  # and those of its shared fixtures and its subprocesses
    imports: bool  # a subprocess of it imports a target
    uses_file: bool  # it reads or reloads a target, or starts a program that might
    change: str | None  # a digest of what it leaves behind

    @property
    def family(self) -> str:
        return self.name.partition("[")[0]


class Place(msgspec.Struct, frozen=True):
    """Where a mutant acts, or why that is not known."""

    probes: list[int] = []
    at_import: bool = False
    files: list[str] = []  # test files whose collection it may change
    loaded: bool = False  # whether the file was imported before the tests ran
    broken: str | None = None
    unsure: str | None = None


class Survey:
    """Tests are known by their number in the suite's order."""

    def __init__(self, tests: Sequence[Test]) -> None:
        self.tests = tests
        self.numbers = {test.name: number for number, test in enumerate(tests)}
        self.changers = [number for number, test in enumerate(tests) if test.change]
        self._reaching: dict[int, set[int]] = defaultdict(set)
        for number, test in enumerate(tests):
            for probe in test.reaches:
                self._reaching[probe].add(number)
        self._always = {number for number, test in enumerate(tests) if test.uses_file}
        self._importing = {number for number, test in enumerate(tests) if test.imports}
        self._kills: dict[object, Counter[int]] = defaultdict(Counter)
        self._lock = threading.Lock()

    def covering(self, place: Place) -> set[int]:
        if place.at_import and not place.probes and not place.files:
            return set(range(len(self.tests)))  # nothing names it, so anything might look it up
        found = self._always.union(*(self._reaching.get(probe, ()) for probe in place.probes))
        return found | self._importing if place.at_import else found

    def sequence(self, covering: Collection[int]) -> list[int]:
        """With each earlier test that leaves something behind, so that all see the usual state."""
        last = max(covering, default=-1)
        return sorted({*covering, *(number for number in self.changers if number < last)})

    def likely_killers(self, covering: set[int], keys: Sequence[object]) -> list[int]:
        """Those that killed its neighbours, then a case of each test function, narrowest first."""
        with self._lock:
            proven = [n for key in keys for n, _ in self._kills[key].most_common() if n in covering]
        families = defaultdict(list)
        for number in sorted(covering - self._always, key=self._cost):
            families[self.tests[number].family].append(number)
        untried = (n for turn in zip_longest(*families.values()) for n in turn if n is not None)
        return list(dict.fromkeys([*proven, *untried]))[:_GUESSES]

    def note_kill(self, test: int, keys: Sequence[object]) -> None:
        with self._lock:
            for key in keys:
                self._kills[key][test] += 1

    def _cost(self, number: int) -> float:
        return self.tests[number].cpu


@dataclass
class Knowledge:
    """What the benches of one project share. One of them makes the survey while the rest wait."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    surveyed: bool = False
    wall: float = 0  # seconds that the survey took
    survey: Survey | None = None  # None if the short way is closed to this project
    independent: dict[int, bool] = field(default_factory=dict)
    controls: dict[tuple[str, ...], bool] = field(default_factory=dict)
    repeated_kills: Counter[str] = field(default_factory=Counter)
    real: set[int] = field(default_factory=set)  # tests that a direct call misjudges

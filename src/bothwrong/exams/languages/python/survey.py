"""What the unmutated run showed, and what follows from it about which tests a mutant needs."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import msgspec

UNKNOWN = "unknown"  # a change that equals no other
_GUESSES = 8
_CHEAP = 0.004  # CPU seconds through pytest, most of which a direct call saves


class Test(msgspec.Struct, frozen=True):
    name: str
    file: str
    cpu: float
    direct: bool  # it can be called without pytest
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
        self.in_file: dict[str, list[int]] = defaultdict(list)
        for number, test in enumerate(tests):
            self.in_file[test.file].append(number)
            for probe in test.reaches:
                self._reaching[probe].add(number)
        self._always = {number for number, test in enumerate(tests) if test.uses_file}
        self._importing = {number for number, test in enumerate(tests) if test.imports}
        self._costs = [0 if t.direct and t.cpu < _CHEAP and not t.change else t.cpu for t in tests]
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

    def contexts(self, number: int) -> list[list[int]]:
        """Ever longer runs of the earlier tests whose state this one may need."""
        earlier = [n for n in self.changers if n < number]
        described = [n for n in earlier if self.tests[n].change != UNKNOWN]
        return [list(tests) for tests in dict.fromkeys(map(tuple, ([], described, earlier)))]

    def likely_killers(self, covering: set[int], keys: Sequence[object]) -> list[int]:
        """Those that killed its neighbours, all that cost little, and a few of the rest."""
        with self._lock:
            proven = [n for key in keys for n, _ in self._kills[key].most_common() if n in covering]
        families = defaultdict(list)
        for number in sorted(covering - self._always, key=self._costs.__getitem__):
            families[self.tests[number].family].append(number)
        untried = [n for turn in zip_longest(*families.values()) for n in turn if n is not None]
        cheap = [n for n in untried if self._costs[n] == 0]
        dear = [n for n in untried if self._costs[n]]
        proven = list(dict.fromkeys(proven))[:_GUESSES]
        first = [n for n in proven if n == proven[0] or not self._costs[n]]
        return list(dict.fromkeys([*first, *cheap, *proven, *dear[:_GUESSES]]))

    def note_kill(self, test: int, keys: Sequence[object]) -> None:
        with self._lock:
            for key in keys:
                self._kills[key][test] += 1


@dataclass
class Knowledge:
    """What the benches of one project share. One of them makes the survey while the rest wait."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    surveyed: bool = False
    wall: float = 0  # seconds that the survey took
    survey: Survey | None = None  # None if the short way is closed to this project
    contexts: dict[int, list[int] | None] = field(default_factory=dict)
    controls: dict[tuple[str, ...], bool] = field(default_factory=dict)
    repeated_kills: Counter[str] = field(default_factory=Counter)
    real: set[int] = field(default_factory=set)  # tests that a direct call misjudges

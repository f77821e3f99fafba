"""One mutant on the short way. Each verdict has a reason to be a fresh run's, or is not given."""

import logging
from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from bothwrong.exams.languages.base import Run
from bothwrong.exams.languages.python.fresh import OUT_OF_TIME
from bothwrong.exams.languages.python.survey import UNKNOWN, Knowledge, Place, Survey
from bothwrong.exams.mutants import Mutant, Verdict
from bothwrong.exams.source import Source

Files = tuple[str, ...]

_LOG = logging.getLogger(__name__)
_KILLS_TO_EARN_TRUST = 3
_SURVIVED = Verdict("survived", route="warm")


class UnsureError(Exception):
    """A longer way must decide."""


class Result(msgspec.Struct):
    status: int
    failed: int | None = None
    changes: list[str | None] = []  # before and after each checked test, and at the end
    hits: list[int] = []
    stray_error: bool = False

    @property
    def passed(self) -> bool:
        return self.status == 0 and self.failed is None


class Forks(Protocol):
    def locate(self, source: Source, mutant: Mutant) -> Place: ...

    def run(
        self,
        source: Source,
        text: str,
        tests: Sequence[int],
        real: Collection[int],
        checks: Sequence[int] | None = None,
    ) -> Result: ...

    def collect_again(self, source: Source, text: str, files: Files | None) -> Run: ...


class Trial:
    def __init__(
        self,
        forks: Forks,
        survey: Survey,
        known: Knowledge,
        source: Source,
        mutant: Mutant,
        ignore: Collection[str],
    ) -> None:
        self._forks, self._survey, self._known, self._ignore = forks, survey, known, ignore
        self._source, self._text = source, mutant.apply(source)
        self._place = forks.locate(source, mutant)
        self._neighbours = [(mutant.path, mutant.line), mutant.cluster, None]

    def verdict(self) -> Verdict:
        place, tests = self._place, self._survey.tests
        if place.unsure:
            _LOG.debug("%s needs a new import: %s", self._neighbours[0], place.unsure)
            return self._by_importing_again()
        if place.broken:
            return Verdict("rejected", "does-not-load", place.broken, "warm")
        covering = {n for n in self._survey.covering(place) if tests[n].file not in place.files}
        return (
            self._by_likely_killers(covering)
            or self._by_collecting_again()
            or self._by_covering_tests(covering)
            or self._by_whole_suite()
        )

    def _by_likely_killers(self, covering: set[int]) -> Verdict | None:
        guesses = self._survey.likely_killers(covering, self._neighbours)
        if len(guesses) == len(self._survey.sequence(covering)):
            return None  # running them all in order costs no more
        return self._kill(self._run(guesses), guesses)

    def _by_collecting_again(self) -> Verdict | None:
        """For test files that used the mutated code as they were collected, as in a parameter."""
        if not (files := tuple(self._place.files)):
            return None
        if not self._pass_by_themselves(files):
            return self._by_importing_again()
        if not (run := self._collect_again(files)).passed:
            return self._kill_on_collecting(run, files)
        leave_state = any(self._survey.tests[n].file in files for n in self._survey.changers)
        return self._by_importing_again() if leave_state else None

    def _by_importing_again(self) -> Verdict:
        """A whole run with the mutant on disk. The survey has shown that the tests load it."""
        if not self._place.loaded:
            raise UnsureError("it is not known that the tests load the file")
        run = self._collect_again(None)
        return _SURVIVED if run.passed else self._kill_on_collecting(run, None)

    def _by_covering_tests(self, covering: set[int]) -> Verdict | None:
        """The other tests cannot tell, if these leave behind just what they do unmutated."""
        if not covering:
            return _SURVIVED
        tests, sequence = self._survey.tests, self._survey.sequence(covering)
        checks = [number for number in sequence if tests[number].change]
        result = self._run(sequence, checks)
        if not result.passed:
            return self._kill(result, sequence)
        before, after = result.changes[::2], result.changes[1::2]
        left = [
            (tests[n].change, found)
            for n, found in zip(checks, after, strict=True)
            if n in covering
        ]
        is_same = not any(before) and all(usual == found != UNKNOWN for usual, found in left)
        return _SURVIVED if is_same or len(sequence) == len(tests) else None

    def _by_whole_suite(self) -> Verdict:
        """Every test in order, as in the survey, which is its control."""
        if self._place.files:
            return self._by_importing_again()
        everything = list(range(len(self._survey.tests)))
        result = self._run(everything, checks=[])
        if result.passed:
            return _SURVIVED
        if result.failed is None:
            return self._out_of_time(result, everything)
        prefix = everything[: result.failed + 1]
        if self._forks.run(self._source, self._text, prefix, prefix).failed != result.failed:
            raise UnsureError("a failure did not repeat")
        return self._killed_by(self._survey.tests[result.failed].name)

    def _kill(self, result: Result, sequence: list[int]) -> Verdict | None:
        """Out of order, a failure counts only from a test that no other test affects."""
        if result.passed:
            return None
        if (killer := result.failed) is None:
            return self._out_of_time(result, sequence)
        test = self._survey.tests[killer]
        if not self._is_independent(killer):
            return None
        if killer != sequence[0] or not self._is_trusted(test.family):
            if self._forks.run(self._source, self._text, [killer], [killer]).failed != killer:
                self._known.real.add(killer)
                raise UnsureError("a failure did not repeat")
            self._known.repeated_kills[test.family] += 1
        self._survey.note_kill(killer, self._neighbours)
        return self._killed_by(test.name)

    def _kill_on_collecting(self, run: Run, files: Files | None) -> Verdict:
        """Where the import itself may be what broke, the referee must tell."""
        if run.fault or not (failed := run.having("failed")):
            raise UnsureError("the run did not end as a failing test would end it")
        name, number = failed[0], self._survey.numbers.get(failed[0])
        if not files and (number is None or not self._pass_by_themselves((self._file(number),))):
            raise UnsureError("the failure has no control")
        if files and number is not None and not self._is_independent(number):
            raise UnsureError("the failing test depends on others")
        if not self._is_trusted(family := name.partition("[")[0]):
            if self._collect_again(files).cases.get(name) != "failed":
                raise UnsureError("a failure did not repeat")
            self._known.repeated_kills[family] += 1
        return self._killed_by(name)

    def _out_of_time(self, result: Result, sequence: list[int]) -> Verdict:
        if result.status != OUT_OF_TIME or not self._control(sequence).passed:
            raise UnsureError("the run crashed")
        return Verdict("killed", "cpu-limit", route="warm")

    def _killed_by(self, name: str) -> Verdict:
        if name in self._ignore:
            raise UnsureError("a flaky test failed")
        return Verdict("killed", "test-failed", name, "warm")

    def _is_independent(self, number: int) -> bool:
        """Alone and unmutated, it passes, and runs the very statements that it runs in order."""
        if number not in self._known.independent:
            alone, usual = self._control([number]), self._survey.tests[number].hits
            self._known.independent[number] = alone.passed and alone.hits == usual
        return self._known.independent[number]

    def _is_trusted(self, family: str) -> bool:
        return self._known.repeated_kills[family] >= _KILLS_TO_EARN_TRUST

    def _run(self, tests: Sequence[int], checks: Sequence[int] | None = None) -> Result:
        result = self._forks.run(self._source, self._text, tests, set(self._known.real), checks)
        if result.stray_error:
            raise UnsureError("an error was raised where no test could catch it")
        return result

    def _control(self, tests: Sequence[int]) -> Result:
        return self._forks.run(self._source, self._source.text, tests, set(self._known.real))

    def _collect_again(self, files: Files | None) -> Run:
        return self._forks.collect_again(self._source, self._text, files)

    def _pass_by_themselves(self, files: Files) -> bool:
        if files not in self._known.controls:
            control = self._forks.collect_again(self._source, self._source.text, files)
            self._known.controls[files] = control.passed
        return self._known.controls[files]

    def _file(self, number: int) -> str:
        return self._survey.tests[number].file

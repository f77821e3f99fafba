"""Runs chosen tests in a fork of the process that collected them."""

from __future__ import annotations

import gc
import inspect
import linecache
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

import pytest

from .probing import HITS, take_hits
from .state import UNKNOWN, Watch

_HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown")
_HOOKS += ("runtest_makereport", "pyfunc_call", "fixture_setup")
# Their hooks leave a plain, unmarked test function alone.
_BYSTANDERS = {"_pytest", __package__, "pytest_cov", "xdist", "anyio", "pytest_asyncio"}
_BYSTANDERS |= {"pytest_benchmark", "pytest_codspeed", "_hypothesis_pytestplugin", "pytest_mock"}


class TestRunner:
    """A plugin. It calls a test that needs no fixture directly, at a tenth of pytest's cost."""

    def __init__(self, session: pytest.Session, watch: Watch, may_call: bool) -> None:
        self.items, self._hook, self.watch = session.items, session.config.hook, watch
        may_call = may_call and _has_only_bystanders(session.config)
        self._calls = [_direct_call(item) if may_call else None for item in self.items]
        self.fixture_hits: dict[str, set[int]] = {}  # of fixtures that tests share
        self.handles: set[str] = set()  # those that hold what the watch cannot see into
        self.pending: str | None = None  # a change seen just before a shared fixture was set up
        self.watching = False
        self._failed = self._stray_error = False
        self._stretch: Callable[[], None] | None = None
        self._limit = 0.0
        for item in self.items:  # nobody reads the tracebacks, and they are slow to make
            item.repr_failure = item._repr_failure_py = _no_traceback  # type: ignore[method-assign]

    def begin(self, case_limit: float, watching: bool) -> None:
        self._limit, self.watching = case_limit, watching
        linecache.clearcache()
        take_hits()

    def run(self, numbers: Sequence[int], real: set[int], checks: set[int]) -> dict[str, Any]:
        """Up to the first failure. The state is read before and after each test in `checks`."""
        self._note_stray_errors()
        changes: list[str | None] = []
        at = 0
        while at < len(numbers):
            number = numbers[at]
            if number in checks:
                changes.append(self.changes())
            at, passed = self._advance(numbers, at, real, checks)
            if not passed:
                return {"failed": numbers[at - 1]}
            if number in checks:
                changes.append(self.changes())
        if self.watching:
            changes.append(self.changes())
            gc.collect()
        return {"changes": changes, "stray_error": self._stray_error}

    def one(self, number: int, following: int | None) -> bool:
        """Through pytest and every plugin."""
        signal.setitimer(signal.ITIMER_PROF, self._limit)
        after = None if following is None else self.items[following]
        self._hook.pytest_runtest_protocol(item=self.items[number], nextitem=after)
        return not self._failed

    def changes(self) -> str | None:
        pending, self.pending = self.pending, None
        latest = self.watch.changes()
        return UNKNOWN if pending and latest else pending or latest

    def _advance(
        self, numbers: Sequence[int], at: int, real: set[int], checks: set[int]
    ) -> tuple[int, bool]:
        def is_direct(position: int) -> bool:
            return bool(self._calls[numbers[position]]) and numbers[position] not in real

        if not is_direct(at):
            later = (numbers[p] for p in range(at + 1, len(numbers)) if not is_direct(p))
            return at + 1, self.one(numbers[at], next(later, None))
        end = at + 1
        while end < len(numbers) and is_direct(end) and not checks & {numbers[at], numbers[end]}:
            end += 1
        done = self._call_directly(numbers[at:end])
        return at + done, not self._failed

    def _call_directly(self, numbers: Sequence[int]) -> int:
        """Inside one protocol call, so that the project's warning filters hold."""
        done: list[int] = []

        def stretch() -> None:
            for number in numbers:
                done.append(number)
                signal.setitimer(signal.ITIMER_PROF, self._limit)
                if not _passes(self._calls[number]):
                    self._failed = True
                    return

        self._stretch = stretch
        self._hook.pytest_runtest_protocol(item=self.items[numbers[0]], nextitem=None)
        self._stretch = None
        return len(done)

    def _note_stray_errors(self) -> None:
        """pytest may fail a run for these, and not in the test that caused them."""

        def note(_: object) -> None:
            self._stray_error = True

        sys.unraisablehook = threading.excepthook = note

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self) -> bool | None:
        if not self._stretch:
            return None
        self._stretch()
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._failed = self._failed or report.failed

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a shared fixture does belongs to every test that uses it, not to the first."""
        if not self.watching or fixturedef.scope == "function" or _is_built_in(fixturedef):
            yield
            return
        self.pending, before = self.changes(), take_hits()
        outcome = yield
        hits = take_hits()
        self.fixture_hits.setdefault(fixturedef.argname, set()).update(hits)
        HITS.update(before, hits)
        if not outcome.excinfo and self.watch.settle(outcome.get_result()):
            self.handles.add(fixturedef.argname)


def _passes(call: Callable[[], object] | None) -> bool:
    try:
        with warnings.catch_warnings():
            return bool(call) and call() is None  # type: ignore[misc]
    except (pytest.skip.Exception, pytest.xfail.Exception):
        return True
    except BaseException:
        return False


def _direct_call(item: pytest.Item) -> Callable[[], object] | None:
    if type(item) is not pytest.Function or item.cls or not inspect.isfunction(item.obj):
        return None
    given = getattr(getattr(item, "callspec", None), "params", {})
    definitions = item._fixtureinfo.name2fixturedefs
    if set(item.fixturenames) != set(given) or not all(
        _is_param(definitions[n][-1]) for n in given
    ):
        return None
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    is_plain = not inspect.iscoroutinefunction(item.obj) and not vars(item.obj).get("hypothesis")
    return partial(item.obj, **given) if is_plain else None


def _is_param(fixturedef: Any) -> bool:
    return bool(fixturedef.func.__name__ == "get_direct_param_fixture_func")


def _is_built_in(fixturedef: Any) -> bool:
    """Those that call a test class's own set-up methods are the project's, in effect."""
    own = str(fixturedef.func.__module__).startswith("_pytest.")
    return own and not fixturedef.argname.startswith(("_unittest", "_xunit"))


def _has_only_bystanders(config: pytest.Config) -> bool:
    hooks = (getattr(config.hook, f"pytest_{name}") for name in _HOOKS)
    functions = (found.function for hook in hooks for found in hook.get_hookimpls())
    return all(str(function.__module__).partition(".")[0] in _BYSTANDERS for function in functions)


def _no_traceback(*arguments: object, **options: object) -> Any:
    return "failed"

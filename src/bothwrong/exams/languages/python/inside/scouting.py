"""One fork that tries mutant after mutant, since a new fork costs more than most kills do.

It gives only kills that it has itself checked against the original, and never a survivor.
"""

from __future__ import annotations

import json
import marshal
import os
import pickle
import signal
from contextlib import suppress
from functools import partial
from typing import Any

from .locating import Located
from .observing import Observer
from .running import TestRunner
from .serving import Channel


class Scout:
    def __init__(self, channel: Channel, observer: Observer, runner: TestRunner) -> None:
        self._channel, self._targets, self._runner = channel, observer.targets, runner
        self._pid = 0

    def look(self, located: Located, tests: list[int], limit: float) -> dict[str, Any]:
        """Between mutants it is stopped, so that nothing of theirs runs on."""
        if not self._pid:
            self._start()
        swap = [(id(function), marshal.dumps(code)) for function, code in located.swap]
        with suppress(BrokenPipeError):
            self._signal(signal.SIGCONT)
            pickle.dump((located.target.filename, swap, located.grafts, tests, limit), self._orders)
            self._orders.flush()
        line = self._reports.readline()
        if not line.endswith(b"\n"):
            return {"status": self.dismiss()}
        self._signal(signal.SIGSTOP)
        return {**json.loads(line), "status": 0}

    def dismiss(self) -> int:
        """Returns its exit status."""
        if not self._pid:
            return 0
        self._signal(signal.SIGKILL)
        for pipe in (self._orders, self._reports):
            with suppress(BrokenPipeError):
                pipe.close()
        pid, self._pid = self._pid, 0
        return self._channel.reap(pid)[0]

    def _start(self) -> None:
        (orders, to_scout), (from_scout, reports) = os.pipe(), os.pipe()
        self._orders, self._reports = os.fdopen(to_scout, "wb"), os.fdopen(from_scout, "rb")
        self._pid = self._channel.spawn(partial(self._serve, orders, reports))
        os.close(orders)
        os.close(reports)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, number)

    def _serve(self, orders: int, reports: int) -> None:
        self._orders.close()
        with os.fdopen(orders, "rb") as reading, os.fdopen(reports, "wb") as writing:
            while True:
                writing.write(json.dumps(self._try(*pickle.load(reading))).encode() + b"\n")
                writing.flush()

    def _try(self, file: str, swap: Any, grafts: Any, tests: list[int], limit: float) -> Any:
        target = self._targets[file]
        functions = [(target.by_id[number], marshal.loads(code)) for number, code in swap]
        undoing = Located(target, functions, grafts, set(), False, set()).install()
        self._runner.begin(limit, watching=False)
        result = self._runner.run(tests, set(), set())
        if "failed" in result:
            result.update(self._runner.look_again(result["failed"], undoing.install))
        else:
            undoing.install()
            result["changes"] = [self._runner.changes()]
        signal.setitimer(signal.ITIMER_PROF, 0)
        return result

"""One fork that tries mutant after mutant, since a new fork costs more than most kills do.

It gives only kills that it has itself checked against the original, and never a survivor.
"""

from __future__ import annotations

import marshal
from typing import Any

from .locating import Located
from .observing import Observer
from .running import TestRunner
from .serving import Channel, Helper


class Scout:
    def __init__(self, channel: Channel, observer: Observer, runner: TestRunner) -> None:
        self._targets, self._runner = observer.targets, runner
        self.helper = Helper(channel, self._try)

    def look(self, located: Located, tests: list[int], limit: float) -> dict[str, Any]:
        swap = [(id(function), marshal.dumps(code)) for function, code in located.swap]
        found = self.helper.ask(located.target.filename, swap, located.grafts, tests, limit)
        return {"status": found.status, **(found.result or {})}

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
        return result

"""Starts commands with no network, no keys and a narrow view of the disk."""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from weakref import WeakSet

from bothwrong.errors import StoppedEarlyError
from bothwrong.sandbox import bubblewrap, seatbelt
from bothwrong.sandbox.access import Access
from bothwrong.sandbox.process import Limits, Process, Ran

TOOL = seatbelt if sys.platform == "darwin" else bubblewrap

_PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ")
_LARGEST_FILE_IN_BLOCKS = (2 << 30) // 512
# The kernel's limits stop what grows too fast for the watcher. The shell stays, to reap orphans.
_LIMITED = (
    '{{ ulimit -c 0; ulimit -f {blocks}; ulimit -d {kilobytes}; }} 2>/dev/null; "$@"; exit $?'
)


class Sandbox:
    """With `enabled` off, the environment is still bare and the limits still hold."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self._running: WeakSet[Process] = WeakSet()
        self._lock = threading.Lock()
        self._stopped = False

    def run(
        self, argv: Sequence[str], cwd: Path, access: Access, env: Mapping[str, str], limits: Limits
    ) -> Ran:
        ran = self.start(argv, cwd, access, env, limits, talks=False).finish(limits)
        self._refuse_if_stopped()  # a command that we ended has no verdict to give
        return ran

    def start(
        self,
        argv: Sequence[str],
        cwd: Path,
        access: Access,
        env: Mapping[str, str],
        limits: Limits,
        talks: bool = True,
    ) -> Process:
        prefix = TOOL.prefix(access, cwd) if self.enabled else []
        script = _LIMITED.format(
            blocks=_LARGEST_FILE_IN_BLOCKS, kilobytes=limits.memory * 2 // 1024
        )
        bare = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        command = [*prefix, "/bin/sh", "-c", script, "sh", *argv]
        with self._lock:
            self._refuse_if_stopped()
            process = Process(command, cwd, {**bare, **env}, talks)
            self._running.add(process)
        return process

    def stop(self) -> None:
        """End all that is running, and start nothing more."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                process.kill()

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise StoppedEarlyError("interrupted", "Grading was stopped. Run it again to go on.")

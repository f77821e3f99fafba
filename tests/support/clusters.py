"""A Dask scheduler and workers as real processes, on loopback alone and with no dashboard."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# Even with no dashboard Dask serves HTTP, on every interface unless it is told otherwise.
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_DASK = (sys.executable, "-m", "dask")


class LoopbackCluster:
    def __init__(self, folder, *flags):
        """`flags` go to the scheduler and to every worker."""
        self._folder, self._flags, self._started = Path(folder), flags, []
        self._folder.mkdir()
        file = self._folder / "scheduler.json"
        serve = ("scheduler", *_LOOPBACK, "--port", "0", "--scheduler-file", file, *flags)
        self.scheduler = self._start([*_DASK, *serve], {})
        self.address = json.loads(self._await(file, "}"))["address"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._started:
            self.kill(process)

    def add_workers(self, *environments, hidden=None):
        """One for each, with a temporary folder of its own. They cannot see the folder `hidden`."""
        flags = (*_LOOPBACK, "--nthreads", "1", "--no-nanny", "--memory-limit", "0", *self._flags)
        blind = ("bwrap", "--dev-bind", "/", "/", "--tmpfs", hidden) if hidden else ()
        prefix = blind if sys.platform == "linux" else ()
        command = [*prefix, *_DASK, "worker", self.address, *flags]
        workers = [self._start(command, env) for env in environments]
        for worker in workers:
            self._await(worker.folder / "log", "Registered to")
        return workers

    def kill(self, process):
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _start(self, command, env):
        folder = self._folder / str(len(self._started))
        folder.mkdir()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "TMPDIR": str(folder), **env},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process.folder = folder
        self._started.append(process)
        return process

    def _await(self, file, sign):
        deadline = time.monotonic() + 120
        while not (file.exists() and sign in (text := file.read_text())):
            last = self._started[-1]
            if time.monotonic() > deadline or last.poll() is not None:
                self.__exit__()
                raise AssertionError((last.folder / "log").read_text())
            time.sleep(0.05)
        return text

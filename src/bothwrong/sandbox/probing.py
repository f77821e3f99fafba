"""Checks that the sandbox holds, against a listener and files made for the purpose."""

import shutil
import socket
import sys
import tempfile
from pathlib import Path

from bothwrong.errors import InputError
from bothwrong.sandbox.access import Access
from bothwrong.sandbox.box import TOOL, Sandbox
from bothwrong.sandbox.process import Limits

_ATTEMPTS = """
import _socket, sys
folder, port = sys.argv[1], int(sys.argv[2])
def attempt(name, action):
    try:
        action()
        print(name)
    except OSError:
        pass
attempt("writes its own folder", lambda: open(folder + "/own/file", "w"))
attempt("reads other files", lambda: open(folder + "/other/file"))
attempt("writes read-only files", lambda: open(folder + "/shown/file", "w"))
attempt("reaches the network", lambda: _socket.socket().connect(("127.0.0.1", port)))
"""


def probe() -> None:
    """Refuse, with the command that fixes it, unless the sandbox starts and holds."""
    fault = _fault() if shutil.which(TOOL.PROGRAM) else f"{TOOL.PROGRAM} is not installed"
    if fault:
        raise InputError(
            "no-sandbox",
            f"Mutants and written tests run only in a sandbox, and here {fault}.\n{TOOL.REMEDY}\n"
            "If this is already a disposable container with no keys in it, pass --no-sandbox.",
        )


def _fault() -> str | None:
    with (
        tempfile.TemporaryDirectory(prefix="bothwrong-") as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        folder = Path(name).resolve()
        for part in ("own", "other", "shown"):
            (folder / part).mkdir()
            (folder / part / "file").touch()
        python = Path(sys.executable).resolve()
        access = Access((folder / "own",), (folder / "shown", python, Path(sys.base_prefix)))
        argv = [str(python), "-ISc", _ATTEMPTS, str(folder), str(listener.getsockname()[1])]
        ran = Sandbox().run(argv, folder / "own", access, {}, Limits(wall=60))
    done = ran.output.splitlines()
    if not ran.ok or "writes its own folder" not in done:
        return f"it does not start ({ran.output.strip() or ran.exceeded})"
    leaks = [line for line in done if line.startswith(("reads other", "writes read", "reaches"))]
    return f"it does not hold: a command in it {' and '.join(leaks)}" if leaks else None

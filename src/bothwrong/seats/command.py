"""A program, started once for each call, with the request on its standard input."""

import asyncio
import os
import shutil
from contextlib import suppress

from bothwrong.seats import scripts
from bothwrong.seats.exchange import Reply, Request, Seat
from bothwrong.seats.sources import command_line
from bothwrong.seats.spec import SeatSpec

_CHUNK = 2**16
_SCRIPT_SUFFIXES = (".py", ".js", ".sh", ".rb")


class CommandSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        self._words = program, *arguments = command_line(spec)
        is_path = os.sep in program or "/" in program
        if not shutil.which((spec.folder / program).absolute() if is_path else program):
            where = "is not an executable file" if is_path else "is not on the PATH"
            raise scripts.cannot_start(spec, f"'{program}' {where}.")
        for script in arguments[:1]:
            if script.endswith(_SCRIPT_SUFFIXES) and not os.path.lexists(spec.folder / script):
                raise scripts.cannot_start(spec, f"{spec.folder / script} does not exist.")

    async def ask(self, request: Request) -> Reply:
        process = await scripts.start(self.spec, self._words, capture_errors=True)
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        feeding = asyncio.create_task(
            _feed(process.stdin, scripts.script_input(self.spec, request))
        )
        errors = asyncio.create_task(_tail(process.stderr))
        try:
            if (printed := await _read(process.stdout)) is None:
                return scripts.failed(f"It printed more than {scripts.LONGEST_REPLY >> 20} MiB.")
            reply = scripts.script_reply(self.spec, request, printed.decode("utf-8-sig", "replace"))
            if status := await process.wait():  # what it says that it spent is spent all the same
                return scripts.failed(f"Exit status {status}. {await errors}".strip(), reply.cost)
        finally:
            feeding.cancel()
            errors.cancel()
            await asyncio.wait([feeding, errors])
            await scripts.stop(process)
        return reply


async def _feed(stream: asyncio.StreamWriter, data: bytes) -> None:
    with suppress(ConnectionError):  # it need not read its input
        stream.write(data)
        await stream.drain()
    stream.close()


async def _read(stream: asyncio.StreamReader) -> bytes | None:
    """All of it, or None if that is too much."""
    try:
        await stream.readexactly(scripts.LONGEST_REPLY + 1)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    return None


async def _tail(stream: asyncio.StreamReader) -> str:
    tail = b""
    while chunk := await stream.read(_CHUNK):
        tail = (tail + chunk)[-_CHUNK:]
    return tail.decode(errors="replace")

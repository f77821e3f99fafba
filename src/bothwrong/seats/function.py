"""A Python function, in a process that stays warm between calls.

There it can be stopped at its time limit, cannot end or print into ours, and is always the code
that is on disk.
"""

import asyncio
import json
import sys
from asyncio.subprocess import Process
from dataclasses import replace
from pathlib import Path

from bothwrong.seats import scripts
from bothwrong.seats.exchange import Reply, Request, Seat
from bothwrong.seats.spec import SeatSpec

_HOST = Path(__file__).with_name("function_host.py")


class FunctionSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        self._idle: list[Process] = []

    async def open(self) -> None:
        self._idle.append(await self._start())

    async def ask(self, request: Request) -> Reply:
        process = self._idle.pop() if self._idle else await self._start()
        clock = asyncio.get_running_loop().time
        began = clock()
        answer = await _exchange(process, scripts.script_input(self.spec, request))
        if "ended" not in answer:
            self._idle.append(process)
        if "printed" not in answer:
            return scripts.failed(answer.get("error") or answer["ended"])
        reply = scripts.script_reply(self.spec, request, answer["printed"])
        return replace(reply, latency=clock() - began)  # without the time to start a process

    async def close(self) -> None:
        while self._idle:
            await scripts.stop(self._idle.pop())

    async def _start(self) -> Process:
        words = [self.spec.python or sys.executable, str(_HOST), str(self.spec.function)]
        process = await scripts.start(self.spec, words, capture_errors=False)
        answer = await _exchange(process, b"")
        if "error" in answer:
            await scripts.stop(process)
        if problem := answer.get("error") or answer.get("ended"):
            raise scripts.cannot_start(self.spec, f"Loading {self.spec.function}: {problem}")
        return process


async def _exchange(process: Process, line: bytes) -> dict[str, str]:
    """The host's answer, or `ended` with the cause once the process is gone."""
    assert process.stdin and process.stdout  # noqa: PT018
    try:
        process.stdin.write(line)
        answer: dict[str, str] = json.loads(await process.stdout.readline())
    except (ValueError, ConnectionError):
        await scripts.stop(process)
        longest = scripts.LONGEST_REPLY >> 20
        return {"ended": f"Its process ended, or it returned more than {longest} MiB."}
    except asyncio.CancelledError:
        await scripts.stop(process)
        raise
    return answer

"""Starts a seat and looks it over, outside any run."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from bothwrong.runner.caller import Caller
from bothwrong.runner.loop import Loop
from bothwrong.runner.spend import Purse
from bothwrong.seats import Request, SeatSpec


def examine(seat: SeatSpec) -> str:
    """What was found, without asking it anything. Raises the refusal that a run would meet."""
    with _opened(seat) as (caller, loop):
        return loop.run(caller.seat.examine())


def served_now(seat: SeatSpec, request: Request) -> tuple[str | None, str]:
    """The model that answers, or why none is known. It asks only if the seat cannot tell."""
    with _opened(seat) as (caller, loop):
        if caller.seat.version:
            return caller.seat.version, ""
        reply, _ = loop.run(caller.call(request))
    return reply.served_model, reply.detail or "Its reply names no model."


@contextmanager
def _opened(seat: SeatSpec) -> Iterator[tuple[Caller, Loop]]:
    caller = Caller(seat, Purse(None))
    with closing(Loop()) as loop:
        try:
            loop.run(caller.open())
            yield caller, loop
        finally:
            loop.run(caller.seat.close())

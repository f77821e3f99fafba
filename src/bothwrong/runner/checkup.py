"""Starts a seat and looks it over, without asking it anything."""

from contextlib import closing

from bothwrong.runner.caller import Caller
from bothwrong.runner.loop import Loop
from bothwrong.runner.spend import Purse
from bothwrong.seats import SeatSpec


def examine(seat: SeatSpec) -> str:
    """What was found. Raises the refusal that a run would meet."""
    caller = Caller(seat, Purse(None))
    with closing(Loop()) as loop:
        try:
            loop.run(caller.open())
            return loop.run(caller.seat.examine())
        finally:
            loop.run(caller.seat.close())

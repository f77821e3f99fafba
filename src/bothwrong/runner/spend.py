"""The spend cap. A call starts only if the most that it could cost still fits."""

import asyncio
import math

from bothwrong.errors import InputError, StoppedEarlyError
from bothwrong.seats import Request, SeatSpec, Tokens, prices

_ROUNDING = 1e-12


class Purse:
    def __init__(self, cap: float | None) -> None:
        if cap is not None and not 0 <= cap < math.inf:
            raise InputError("bad-cap", f"--max-spend must be US dollars, 0 or more, not {cap:g}.")
        self.cap = cap
        self._used = 0.0
        self._held: list[float] = []
        self._settled = asyncio.Event()

    def insist_on_price(self, seat: SeatSpec) -> None:
        is_billed = seat.provider not in (None, "ollama")
        if self.cap is not None and is_billed and prices.cost_of(seat, Tokens(1, 1)) is None:
            raise InputError(
                "unknown-price",
                f"--max-spend cannot hold, because the price of seat '{seat.name}' is unknown. "
                "Give it price = { input = ..., output = ... }, in US dollars per million "
                "tokens; 0 is a price.",
            )

    def most_for(self, seat: SeatSpec, request: Request, highest_seen: float | None) -> float:
        if self.cap is None:
            return 0
        return max(prices.cost_of(seat, prices.most_tokens(seat, request)) or 0, highest_seen or 0)

    async def hold(self, seat: SeatSpec, amount: float) -> None:
        """Waits for calls in flight, which mostly cost less than was held for them."""
        while self.cap is not None and amount and not self._fits(amount, self.cap):
            if not self._held:
                raise self._stop(seat, amount, self.cap)
            self._settled.clear()
            await self._settled.wait()
        self._held.append(amount)

    def settle(self, held: float, cost: float) -> None:
        self._held.remove(held)
        self._used += cost
        self._settled.set()

    def _fits(self, amount: float, cap: float) -> bool:
        return self._used + sum(self._held) + amount <= cap + _ROUNDING

    def _stop(self, seat: SeatSpec, amount: float, cap: float) -> StoppedEarlyError:
        by_tokens = seat.kind == "model" and seat.cost_per_call is None
        basis = f", at max_tokens = {seat.output_limit}" if by_tokens else ""
        return StoppedEarlyError(
            "spend-cap",
            f"Stopped before the cap of {_dollars(cap)}: up to {_dollars(self._used)} is spent, "
            f"and the next call to '{seat.name}' could cost {_dollars(amount)}{basis}.",
        )


def _dollars(amount: float) -> str:
    """Finer than cents, since one call may cost far less."""
    return "$" + f"{amount:,.6f}".rstrip("0").ljust(len(f"{amount:,.2f}"), "0")

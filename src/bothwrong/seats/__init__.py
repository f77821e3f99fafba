"""Seats: anything that answers. One file per kind, loaded on first use."""

import importlib

from bothwrong.seats.exchange import Message, Reply, Request, Seat, Tokens
from bothwrong.seats.identity import Fingerprint, digest, fingerprint
from bothwrong.seats.spec import SeatSpec

__all__ = [
    "Fingerprint",
    "Message",
    "Reply",
    "Request",
    "Seat",
    "SeatSpec",
    "Tokens",
    "digest",
    "fingerprint",
    "make_seat",
]


def make_seat(spec: SeatSpec) -> Seat:
    """The seat, not yet opened. Refuses one that cannot work, without using the network."""
    kind = "ollama" if spec.provider == "ollama" else "hosted" if spec.provider else spec.kind
    module = importlib.import_module(f"{__name__}.{kind}")
    seat: Seat = getattr(module, f"{kind.title()}Seat")(spec)
    return seat

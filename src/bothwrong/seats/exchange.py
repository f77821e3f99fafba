"""What passes between the runner and a seat: a request in, a reply out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bothwrong.seats.spec import SeatSpec

# The seat had no chance to answer, so a later run asks again.
ASKED_AGAIN = frozenset({"provider-error", "timeout", "script-error"})
ANSWER_KEYS = ("verdict", "answer", "label")  # of a JSON reply, the first that it has


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """Models get the messages; queries and schemas the item; commands and functions both."""

    messages: Sequence[Message] = ()
    item: Mapping[str, Any] = field(default_factory=dict)  # JSON values
    repeat: int = 1  # counts from 1

    @property
    def prompt(self) -> str:
        """The conversation as one text."""
        if len(self.messages) == 1:
            return self.messages[0].content
        return "\n\n".join(f"[{turn.role}]\n{turn.content}" for turn in self.messages)

    def seen_by(self, seat: SeatSpec) -> dict[str, Any]:
        """The part that reaches this seat, and so decides its reply."""
        messages = [{"role": turn.role, "content": turn.content} for turn in self.messages]
        return {
            "messages": messages if seat.reads_prompt else [],
            "item": {} if seat.kind == "model" else dict(self.item),
        }


@dataclass(frozen=True)
class Tokens:
    """Cached tokens are a part of `input`, and reasoning is a part of `output`."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


@dataclass(frozen=True)
class Reply:
    """Where `unmeasured` gives a reason, the text is no answer and must not be graded."""

    text: str = ""
    unmeasured: str | None = None
    detail: str | None = None  # the provider's or script's own words on what went wrong
    tokens: Tokens | None = None
    cost: float | None = None
    cost_estimated: bool = False  # from a price, and not from the seat's own report
    latency: float | None = None
    served_model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # as they were sent

    @property
    def is_final(self) -> bool:
        return self.unmeasured not in ASKED_AGAIN

    @property
    def is_unpriced(self) -> bool:
        """A call that timed out, or a script that crashed, may have cost something too."""
        return self.cost is None and self.unmeasured != "provider-error"


class TransientError(Exception):
    """A call that failed in transport, and may work if it is sent again."""

    def __init__(
        self,
        detail: str,
        *,
        retry_after: float | None = None,
        unreachable: bool = False,
        turned_away: bool = False,
    ) -> None:
        super().__init__(detail)
        self.may_be_billed = not (unreachable or turned_away)  # the reply was lost or mangled
        self.retry_after = retry_after
        self.unreachable = unreachable


class RejectedError(Exception):
    """The provider will not take this request. The fault may be the item's or the seat's."""


class Seat(ABC):
    """Raises `BothwrongError` where no call can work, as with a bad key or a missing program.

    The runner owns time limits and retries: a seat tries once, and cleans up when cancelled.
    """

    def __init__(self, spec: SeatSpec) -> None:
        self.spec = spec
        self.version: str | None = None  # the model to be served, where `open` can tell

    async def open(self) -> None:  # noqa: B027 - most seats have nothing to start
        """Get ready, at no cost."""

    @abstractmethod
    async def ask(self, request: Request) -> Reply: ...

    async def examine(self) -> str:
        """Once open, check what else can be checked at no cost, and say what was found."""
        return "ready"

    async def close(self) -> None:  # noqa: B027
        """Release connections and processes."""

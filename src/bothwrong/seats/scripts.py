"""What commands and functions share: what they are given, how they answer, and their process."""

import asyncio
import json
import os
import re
import signal
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from bothwrong.errors import InputError
from bothwrong.seats.exchange import ANSWER_KEYS, Reply, Request
from bothwrong.seats.spec import MOST_DOLLARS, SeatSpec

LONGEST_REPLY = 16 * 2**20
_REASON = re.compile(r"[a-z0-9]+(-[a-z0-9]+){0,5}")
_WRAPPER_KEYS = {"reply", "cost", "model", "unmeasured"}


def script_input(spec: SeatSpec, request: Request) -> bytes:
    seen = request.seen_by(spec)
    given = {
        "prompt": request.prompt if seen["messages"] else "",
        "item": seen["item"],
        "repeat": request.repeat,
        "seed": spec.seed_for(request.repeat),
    }
    if len(seen["messages"]) > 1:
        given["messages"] = seen["messages"]
    return json.dumps(given, default=str).encode() + b"\n"


def script_reply(spec: SeatSpec, request: Request, printed: str) -> Reply:
    """A bare reply, or one wrapped as {"reply", "cost", "model", "unmeasured"}."""
    settings = {"seed": spec.seed_for(request.repeat)}
    wrapper = _wrapper(printed)
    if wrapper is None:
        return Reply(printed, settings=settings)
    text, cost, model = wrapper.get("reply"), wrapper.get("cost"), wrapper.get("model")
    if cost is not None and not (type(cost) in (int, float) and 0 <= cost <= MOST_DOLLARS):
        return failed(f"Its cost must be a number of US dollars, not {cost!r}.")
    why = wrapper.get("unmeasured") or None
    is_code = isinstance(why, str) and _REASON.fullmatch(why)
    return Reply(
        text=text if isinstance(text, str) else "" if text is None else json.dumps(text),
        unmeasured=why if why is None or is_code else "declined",
        detail=why if isinstance(why, str) and not is_code else None,
        cost=cost,
        served_model=None if model is None else str(model),
        settings=settings,
    )


def failed(detail: str, cost: float | None = None) -> Reply:
    return Reply(unmeasured="script-error", detail=detail, cost=cost)


async def start(
    spec: SeatSpec, words: Sequence[str], *, capture_errors: bool
) -> asyncio.subprocess.Process:
    """In a session of its own, so that Ctrl-C is ours to handle and its children can be found."""
    try:
        return await asyncio.create_subprocess_exec(
            *words,
            cwd=spec.folder,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE if capture_errors else asyncio.subprocess.DEVNULL,
            # Cached bytecode can outlive a quick edit, and answer for code that is gone.
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8"},
            start_new_session=True,
            limit=LONGEST_REPLY,
        )
    except OSError as error:
        raise cannot_start(spec, f"{words[0]}: {error.strerror}.") from error


async def stop(process: asyncio.subprocess.Process) -> None:
    """End it, with all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    with suppress(TimeoutError):  # a child that left the session may hold its pipes open
        await asyncio.wait_for(process.communicate(), 2)


def cannot_start(spec: SeatSpec, problem: str) -> InputError:
    return InputError("cannot-start", f"Seat '{spec.name}' cannot start. {problem}")


def _wrapper(printed: str) -> dict[str, Any] | None:
    try:
        value = json.loads(printed)
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    if value.keys() & ANSWER_KEYS and "reply" not in value:  # an answer with its cost beside it
        return {**value, "reply": printed}
    is_wrapper = value.keys() & {"reply", "unmeasured"} or value.keys() <= _WRAPPER_KEYS
    return value if is_wrapper else None

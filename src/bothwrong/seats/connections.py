"""HTTP for model seats: sends only what the user named, and notes the settings that went out."""

import json
import ssl
from contextvars import ContextVar
from functools import cache
from typing import Any

import httpx2

from bothwrong.seats import endpoints
from bothwrong.seats.spec import SeatSpec

_CONTENT = {"messages", "contents", "system", "systemInstruction", "model", "stream"}
_AUTHORISATION = {"anthropic": ("x-api-key", "{}"), "google": ("x-goog-api-key", "{}")}
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent"}
_PLAIN_HEADERS |= {"content-type", "content-length", "anthropic-version", "anthropic-beta"}

_settings_sent: ContextVar[dict[str, Any]] = ContextVar("settings_sent")


def watch_settings() -> dict[str, Any]:
    """A dictionary that this task's next request fills in. Libraries drop settings silently."""
    sent: dict[str, Any] = {}
    _settings_sent.set(sent)
    return sent


def connect(spec: SeatSpec, key: str | None) -> httpx2.AsyncClient:
    """A client with no time limit, retries or redirects of its own."""
    header, form = _AUTHORISATION.get(spec.provider or "", ("authorization", "Bearer {}"))
    at_home = endpoints.is_at_home(spec)

    async def prepare(request: httpx2.Request) -> None:
        if not at_home:  # the libraries add accounts and headers from the environment
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
        if key:
            request.headers[header] = form.format(key)
        if request.method == "POST" and (sent := _settings_sent.get(None)) is not None:
            body = json.loads(await request.aread())
            sent.update({name: body[name] for name in body if name not in _CONTENT})

    return httpx2.AsyncClient(
        verify=_certificates(),
        timeout=httpx2.Timeout(spec.timeout * 2),
        trust_env=not endpoints.is_local(spec),  # no proxy for the user's own servers
        event_hooks={"request": [prepare]},
    )


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()

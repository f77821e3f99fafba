"""Ollama's native API. Its OpenAI-compatible one cuts long prompts without a word."""

import re
from typing import Any

import httpx2

from bothwrong.seats import connections, endpoints, failures
from bothwrong.seats.exchange import RejectedError, Reply, Request, Seat, Tokens, TransientError
from bothwrong.seats.spec import SeatSpec

_BESIDE_OPTIONS = ("think", "format", "keep_alive")
_TOO_LONG = re.compile(r"context (length|size|window)|too long|longer than", re.IGNORECASE)
_PATIENCE = 10  # seconds, for the list of models


class OllamaSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        self._url = endpoints.base_url(spec)
        self._client = connections.connect(spec, endpoints.api_key(spec))
        if "num_predict" in (spec.settings or {}):
            raise spec.refusal("write max_tokens, not num_predict.")

    async def open(self) -> None:
        """Replies name no version, so the digest of the weights stands for it."""
        try:
            response = await self._client.get(f"{self._url}/api/tags", timeout=_PATIENCE)
            if response.status_code in (401, 403):
                raise failures.bad_key(self.spec, _said(response))
            digests = {model["name"]: model["digest"] for model in response.json()["models"]}
        except httpx2.HTTPError as error:
            raise failures.unreachable(self.spec, "`ollama serve` starts Ollama.") from error
        except (ValueError, LookupError, TypeError) as error:
            raise failures.unreachable(self.spec, "What answers there is not Ollama.") from error
        wanted = self.spec.model_name.lower()
        for name, digest in digests.items():
            if name.lower() in (wanted, f"{wanted}:latest"):
                self.version = f"{name}@{digest[:12]}"
                return
        has = f"It has {', '.join(digests) or 'none'}."
        raise failures.unknown_model(self.spec, f"{has} `ollama pull` fetches others.")

    async def ask(self, request: Request) -> Reply:
        settings = self._settings(request)
        messages = request.seen_by(self.spec)["messages"]
        body = {"model": self.spec.model_name, "messages": messages, "stream": False, **settings}
        try:
            response = await self._client.post(f"{self._url}/api/chat", json=body)
        except httpx2.HTTPError as error:
            is_down = isinstance(error, httpx2.ConnectError)
            raise TransientError(str(error) or type(error).__name__, unreachable=is_down) from None
        if response.is_success:
            return self._reply(response, settings)
        if _TOO_LONG.search(response.text):
            detail = f"{_said(response)} Raise it with settings = {{ num_ctx = ... }}."
            return Reply(unmeasured="prompt-too-long", detail=detail, settings=settings)
        raise self._explain(response)

    async def examine(self) -> str:
        return f"{endpoints.server(self.spec)} serves {self.version}"

    async def close(self) -> None:
        await self._client.aclose()

    def _settings(self, request: Request) -> dict[str, Any]:
        spec = self.spec
        stated = {
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "seed": spec.seed_for(request.repeat),
            "num_predict": spec.output_limit,
            **(spec.settings or {}),
        }
        beside = {name: stated.pop(name) for name in _BESIDE_OPTIONS if name in stated}
        options = {name: value for name, value in stated.items() if value is not None}
        return {"options": options, "truncate": False, "shift": False, **beside}

    def _reply(self, response: httpx2.Response, settings: dict[str, Any]) -> Reply:
        try:
            body = response.json()
            text, is_done = str(body["message"]["content"]), body["done"]
        except (ValueError, LookupError, TypeError):
            raise TransientError(_said(response)) from None
        if not is_done:
            raise TransientError("Ollama gave up before the reply was whole.")
        counts = body.get("prompt_eval_count"), body.get("eval_count", 0)
        return Reply(
            text=text,
            unmeasured="truncated" if body.get("done_reason") == "length" else None,
            tokens=None if counts[0] is None else Tokens(*counts),
            served_model=self.version,
            settings=settings,
        )

    def _explain(self, response: httpx2.Response) -> Exception:
        said, status = _said(response), response.status_code
        if status in (401, 403):
            return failures.bad_key(self.spec, said)
        if status == 404:
            return failures.unknown_model(self.spec, said)
        if status < 500 and status not in (408, 429):
            return RejectedError(said)
        wait = response.headers.get("retry-after", "")
        seconds = int(wait) if wait.isdecimal() else None
        return TransientError(said, retry_after=seconds, turned_away=True)


def _said(response: httpx2.Response) -> str:
    try:
        return f"HTTP {response.status_code}: {response.json()['error']}"
    except (ValueError, LookupError, TypeError):
        return f"HTTP {response.status_code}: {response.text}"

"""Anthropic, Gemini, OpenAI and OpenAI-compatible servers, through Pydantic AI's direct API."""

import re
import warnings
from typing import Any, cast

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as parts
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from bothwrong.seats import catalogue, connections, endpoints, failures
from bothwrong.seats.exchange import (
    Message,
    RejectedError,
    Reply,
    Request,
    Seat,
    Tokens,
    TransientError,
)
from bothwrong.seats.spec import SeatSpec

_UNMEASURED = {"length": "truncated", "content_filter": "refusal", "error": "provider-error"}
_OURS = {"timeout", "request_timeout", "max_retries", "extra_headers"}
_OURS |= {"temperature", "top_p", "max_tokens", "seed"}

# The runner reports a dropped setting, from what went out.
warnings.filterwarnings("ignore", "Sampling parameters", UserWarning)


class HostedSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        _check_settings(spec)
        self._client = connections.connect(spec, endpoints.api_key(spec))
        build = {"anthropic": _anthropic, "google": _google}.get(str(spec.provider), _openai)
        self._model = build(spec, self._client)

    async def ask(self, request: Request) -> Reply:
        sent = connections.watch_settings()
        messages = [_message(turn) for turn in request.messages]
        try:
            response = await model_request(
                self._model, messages, model_settings=self._settings(request), instrument=False
            )
        except errors.ModelContextWindowExceededError as error:
            return Reply(unmeasured="prompt-too-long", detail=_said(error), settings=sent)
        except errors.ContentFilterError as error:
            return Reply(unmeasured="refusal", detail=str(error), settings=sent)
        except Exception as error:  # the libraries raise anything at a malformed reply
            raise self._explain(error) from None
        return _reply(response, sent)

    async def examine(self) -> str:
        return await catalogue.look_up(self.spec, self._client)

    async def close(self) -> None:
        await self._client.aclose()

    def _settings(self, request: Request) -> ModelSettings:
        spec = self.spec
        stated = {
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "seed": spec.seed_for(request.repeat),
            "max_tokens": spec.output_limit,
            **(spec.settings or {}),
        }
        if spec.provider == "anthropic" and (spec.temperature, spec.top_p) != (None, None):
            stated["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later ones take neither
        return cast(ModelSettings, {k: v for k, v in stated.items() if v is not None})

    def _explain(self, error: Exception) -> Exception:
        said = _said(error)
        match error:
            case errors.ModelAuthenticationError():
                return failures.bad_key(self.spec, said)
            case errors.ModelNotFoundError():
                return failures.unknown_model(self.spec, said)
            case errors.ModelQuotaExceededError():
                return failures.out_of_credit(self.spec, said)
            case errors.ModelRequestRejectedError() | errors.UserError():
                return RejectedError(said)
        return TransientError(
            said,
            retry_after=getattr(error, "retry_after", None),
            unreachable=getattr(error, "phase", None) == "connect",
            turned_away=isinstance(error, errors.ModelHTTPError),
        )


# The real key is added as each request leaves, so that no library holds it or looks for one.
_NO_KEY = "unused"


def _anthropic(spec: SeatSpec, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = endpoints.base_url(spec)
    provider = AnthropicProvider(api_key=_NO_KEY, base_url=url, http_client=client)
    provider.client.max_retries = 0
    return AnthropicModel(spec.model_name, provider=provider)


def _google(spec: SeatSpec, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    url = endpoints.base_url(spec)
    provider = GoogleProvider(api_key=_NO_KEY, base_url=url, http_client=client)
    return GoogleModel(spec.model_name, provider=provider)  # it retries only when told to


def _openai(spec: SeatSpec, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    url = endpoints.base_url(spec)
    provider = OpenAIProvider(api_key=_NO_KEY, base_url=url, http_client=client)
    provider.client.max_retries = 0  # as a model setting, this would copy the client for each call
    # OpenAI's own models want max_completion_tokens, which other servers may ignore.
    is_openais = endpoints.is_at_home(spec) or bool(re.match(r"gpt-\d|o\d", spec.model_name))
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=is_openais)
    return OpenAIChatModel(spec.model_name, provider=provider, profile=profile)


def _check_settings(spec: SeatSpec) -> None:
    """The library ignores a setting that it does not know, which would hide a typing slip."""
    for name in spec.settings or {}:
        if name in _OURS:
            raise spec.refusal(f"'{name}' cannot go in settings. See the seat's own keys.")
        if name not in ModelSettings.__annotations__ and not name.startswith(f"{spec.provider}_"):
            raise spec.refusal(
                f"'{name}' is not a known setting. To send a field of the server's own, "
                f"write settings = {{ extra_body = {{ {name} = ... }} }}."
            )


def _message(turn: Message) -> parts.ModelMessage:
    if turn.role == "assistant":
        return parts.ModelResponse([parts.TextPart(turn.content)])
    if turn.role == "system":
        return parts.ModelRequest([parts.SystemPromptPart(turn.content)])
    return parts.ModelRequest([parts.UserPromptPart(turn.content)])


def _reply(response: parts.ModelResponse, sent: dict[str, Any]) -> Reply:
    details, usage = response.provider_details or {}, response.usage
    why = details.get("refusal") or details.get("block_reason") or details.get("finish_reason")
    if response.finish_reason is None and not (why or response.parts):
        raise TransientError("The server answered, but with no reply.")
    # An ending that the library does not know is not known to be whole.
    unmeasured = _UNMEASURED.get(response.finish_reason or ("length" if why else "stop"))
    tokens = Tokens(
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.output_reasoning_tokens,
    )
    return Reply(
        text=response.text or "",
        unmeasured=unmeasured,
        detail=str(why) if unmeasured and why else None,
        tokens=tokens if tokens.input or tokens.output else None,
        served_model=response.model_name,
        settings=sent,
    )


def _said(error: Exception) -> str:
    if not isinstance(error, errors.ModelHTTPError):
        return str(error) or type(error).__name__
    body = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"HTTP {error.status_code}: {body}"

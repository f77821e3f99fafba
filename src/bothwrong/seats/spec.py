"""A seat as the user describes it. Describing one needs no key, store or network."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from bothwrong.errors import InputError

Provider = Literal["anthropic", "google", "openai", "ollama"]
Kind = Literal["model", "command", "function", "sql", "schema"]
MOST_DOLLARS = 1e9
Dollars = Annotated[float, Meta(ge=0, le=MOST_DOLLARS)]

PROVIDERS: tuple[Provider, ...] = get_args(Provider)
DEFAULT_MAX_TOKENS = 4096

_KEYS_OF_KIND: dict[Kind, set[str]] = {
    "model": {"base_url", "api_key_env", "price", "prompt", "system", "retries", "seed"}
    | {"temperature", "top_p", "max_tokens", "settings"},
    "command": {"fields", "prompt", "system", "seed", "code"},
    "function": {"fields", "prompt", "system", "seed", "code", "python"},
    "sql": {"fields", "engine", "database"},
    "schema": {"fields"},
}


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens. Cached tokens cost what input does, unless stated."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class SeatOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys of a `[seats.NAME]` table."""

    model: str | None = None
    command: tuple[str, ...] | str | None = None
    function: str | None = None
    sql: str | None = None
    schema: str | dict[str, Any] | None = None

    prompt: str | bool | None = None
    system: str | None = None
    fields: tuple[str, ...] | None = None

    base_url: str | None = None
    api_key_env: str | None = None
    temperature: Annotated[float, Meta(ge=0, le=100)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    seed: int | bool | None = None
    settings: dict[str, Any] | None = None

    code: tuple[str, ...] | None = None
    python: str | None = None
    engine: Literal["sqlite", "duckdb"] | None = None
    database: str | None = None

    price: Price | None = None
    cost_per_call: Dollars | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 300
    concurrency: Annotated[int, Meta(ge=1, le=1024)] | None = None
    retries: Annotated[int, Meta(ge=0, le=20)] | None = None
    lineage: str | None = None


class SeatSpec(SeatOptions, frozen=True, kw_only=True):
    name: str
    folder: Path = Path()  # the paths in the options start here
    key_variables: tuple[str, ...] = ()  # of every seat beside it, since a script can read them

    def __post_init__(self) -> None:
        self._check_keys()
        if self.model is not None:
            self._check_model()
        if self.function is not None and not re.fullmatch(r"[\w.]+:[\w.]+", self.function):
            raise self.refusal(f'function must read "module:name", not "{self.function}".')
        if "\0" in "".join([*(self.command or ()), self.python or ""]):
            raise self.refusal("a command cannot hold a NUL character.")
        if self.prompt is True:
            raise self.refusal("prompt must name a file, or be false for no prompt.")

    @property
    def kind(self) -> Kind:
        return next(kind for kind in _KEYS_OF_KIND if getattr(self, kind) is not None)

    @property
    def provider(self) -> Provider | None:
        named = (self.model or "").partition(":")[0]
        return next((provider for provider in PROVIDERS if provider == named), None)

    @property
    def model_name(self) -> str:
        """What follows the provider."""
        return (self.model or "").partition(":")[2]

    @property
    def reads_prompt(self) -> bool:
        return self.kind not in ("sql", "schema") and self.prompt is not False

    @property
    def flat_cost(self) -> float | None:
        """Dollars per call. A query or a schema can call on nothing that bills."""
        is_free = self.cost_per_call is None and self.kind in ("sql", "schema")
        return 0.0 if is_free else self.cost_per_call

    @property
    def output_limit(self) -> int:
        return self.max_tokens or DEFAULT_MAX_TOKENS

    def seed_for(self, repeat: int) -> int | None:
        """The first repeat gets the seat's `seed`, or 1, and each later one the next number."""
        if self.seed is False:
            return None
        return (1 if self.seed is None else self.seed) + repeat - 1

    def refusal(self, problem: str) -> InputError:
        return InputError("bad-seat", f"Seat '{self.name}': {problem}")

    def _check_keys(self) -> None:
        kinds = [kind for kind in _KEYS_OF_KIND if getattr(self, kind) is not None]
        if len(kinds) != 1 or not getattr(self, kinds[0]):
            raise self.refusal("give exactly one of model, command, function, sql and schema.")
        others = set().union(*_KEYS_OF_KIND.values()) - _KEYS_OF_KIND[self.kind]
        if stray := sorted(key for key in others if getattr(self, key) is not None):
            raise self.refusal(f"a {self.kind} seat has no use for {', '.join(stray)}.")
        if self.price is not None and self.cost_per_call is not None:
            raise self.refusal("give price or cost_per_call, not both.")

    def _check_model(self) -> None:
        if self.provider is None or not self.model_name:
            raise self.refusal(
                f'model must read "provider:name", not "{self.model}". The providers are '
                f"{', '.join(PROVIDERS)}; for a compatible server, use openai with a base_url."
            )
        if self.prompt is False:
            raise self.refusal("a model needs a prompt.")
        if self.api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env):
            raise self.refusal("api_key_env takes the name of a variable, not the key itself.")
        if self.base_url is not None and not _is_plain_url(self.base_url):
            raise self.refusal(
                'base_url must look like "http://127.0.0.1:8080/v1", with no password or query. '
                "Name a key's variable in api_key_env."
            )


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    has_secret = "@" in parts.netloc or bool(parts.query)
    return parts.scheme in ("http", "https") and has_address and not has_secret

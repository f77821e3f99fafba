"""What a call would have cost at list prices, for logs that hold only tokens."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

# As the tools name a provider, where genai-prices has another name for it.
_PROVIDERS = {"bedrock": "aws", "vertex": "google", "grok": "x-ai", "xai": "x-ai"}
_PROVIDERS |= {"togetherai": "together", "mistralai": "mistral", "azureai": "azure"}
_HOSTED = {
    *("openai", "anthropic", "google", "mistral", "groq", "together", "fireworks", "cohere"),
    *("deepseek", "openrouter", "perplexity", "cerebras", "azure", *_PROVIDERS),
}


class Tokens(NamedTuple):
    input: int  # with those read from and written to the provider's cache
    output: int  # with reasoning
    cache_read: int = 0
    cache_write: int = 0


def estimate(provider: str, model: str, tokens: Tokens, when: str | None) -> float | None:
    """None for a model that runs locally, or whose price is not listed: never 0."""
    if provider not in _HOSTED or not tokens.input:
        return None
    return _priced(_PROVIDERS.get(provider, provider), model, tokens, (when or "")[:10])


@lru_cache(maxsize=50_000)
def _priced(provider: str, model: str, tokens: Tokens, day: str) -> float | None:
    if (prices := _prices(provider, model, day)) is None:
        return None
    from genai_prices import Usage

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read or None,
        cache_write_tokens=tokens.cache_write or None,
    )
    try:
        return float(prices.calc_price(usage)["total_price"]) or None
    except ValueError:  # the log's counts contradict each other
        return None


@lru_cache(maxsize=1000)
def _prices(provider: str, model: str, day: str) -> Any:
    from genai_prices import Usage, calc_price

    try:
        noon = datetime.fromisoformat(f"{day}T12:00").replace(tzinfo=UTC)
    except ValueError:
        noon = None
    try:
        listed = calc_price(Usage(), model, provider_id=provider, genai_request_timestamp=noon)
    except LookupError:
        return None
    return listed.model_price

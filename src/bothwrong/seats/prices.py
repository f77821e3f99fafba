"""What tokens cost. A price that is not known stays unknown."""

from dataclasses import replace

from bothwrong.seats import endpoints
from bothwrong.seats.exchange import Reply, Request, Tokens
from bothwrong.seats.spec import SeatSpec

_TOKENS_AROUND_A_MESSAGE = 32
_BYTES_IN_A_TOKEN = 4


def priced(spec: SeatSpec, reply: Reply) -> Reply:
    """The reply with its cost, where it does not bring its own."""
    if reply.cost is not None:
        return reply
    cost = cost_of(spec, reply.tokens, reply.served_model) if reply.tokens else spec.flat_cost
    return replace(reply, cost=cost, cost_estimated=cost is not None)


def repriced(spec: SeatSpec, reply: Reply) -> Reply:
    """A stored reply at the price that is stated now, so that a correction asks nothing."""
    is_stated = spec.price is not None or spec.flat_cost is not None
    is_ours = reply.cost_estimated or (reply.cost is None and reply.is_final)
    return priced(spec, replace(reply, cost=None)) if is_stated and is_ours else reply


def cost_of(spec: SeatSpec, tokens: Tokens, served_model: str | None = None) -> float | None:
    if spec.flat_cost is not None:
        return spec.flat_cost
    if (price := spec.price) is None:
        return _list_price(spec, tokens, served_model or spec.model_name)
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    fresh = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
    cached = tokens.cache_read * read + tokens.cache_write * write
    return (fresh * price.input + cached + tokens.output * price.output) / 1e6


def likely_input(request: Request) -> int:
    return round(len(request.prompt.encode(errors="replace")) / _BYTES_IN_A_TOKEN)


def most_tokens(spec: SeatSpec, request: Request) -> Tokens:
    """An upper bound: no token is shorter than a byte, and the output has a limit."""
    size = len(request.prompt.encode(errors="replace"))
    return Tokens(size + _TOKENS_AROUND_A_MESSAGE * len(request.messages), spec.output_limit)


def _list_price(spec: SeatSpec, tokens: Tokens, model: str) -> float | None:
    """Any server may speak OpenAI's format, so there only the address says whose prices hold."""
    if spec.provider in (None, "ollama"):
        return None
    from genai_prices import Usage, calc_price  # slow to import

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        if spec.provider == "openai":
            price = calc_price(usage, model, provider_api_url=endpoints.base_url(spec))
        else:
            price = calc_price(usage, model, provider_id=spec.provider)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)

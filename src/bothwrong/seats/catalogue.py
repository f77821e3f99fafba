"""Checks a hosted seat's key and model in the provider's list of models, which is free."""

from urllib.parse import quote

import httpx2

from bothwrong.seats import endpoints, failures
from bothwrong.seats.spec import SeatSpec

_PATHS = {"anthropic": "/v1/models/{}", "google": "/v1beta/models/{}", "openai": "/models/{}"}
_PATIENCE = 15  # seconds


async def look_up(spec: SeatSpec, client: httpx2.AsyncClient) -> str:
    server, at_home = endpoints.server(spec), endpoints.is_at_home(spec)
    is_compatible = spec.provider == "openai" and not at_home
    path = "/models" if is_compatible else _PATHS[str(spec.provider)].format(quote(spec.model_name))
    headers = {"anthropic-version": "2023-06-01"} if spec.provider == "anthropic" else {}
    try:
        found = await client.get(
            endpoints.base_url(spec) + path, headers=headers, timeout=_PATIENCE
        )
    except httpx2.HTTPError as error:
        raise failures.unreachable(spec, str(error)) from None
    status = f"HTTP {found.status_code}"
    # Gemini answers a bad key with 400. A 403 may be a good key that may not list models.
    if found.status_code == 401 or "API_KEY_INVALID" in found.text:
        raise failures.bad_key(spec, f"{status}.")
    if found.status_code == 404 and at_home:
        raise failures.unknown_model(spec, f"{status}.")
    if not found.is_success:
        return f"{server} is up; key and model unchecked ({status} for its list of models)"
    if is_compatible and spec.model_name not in _listed(found):
        return f"{server} is up, but does not list {spec.model_name}"
    return f"{server} has {spec.model_name}"


def _listed(response: httpx2.Response) -> list[str]:
    try:
        return [model["id"] for model in response.json()["data"]]
    except (ValueError, LookupError, TypeError):
        return []

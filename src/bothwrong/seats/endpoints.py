"""Where a model seat's requests go, and with which key."""

import ipaddress
import os
import re
from urllib.parse import urlsplit

from bothwrong.errors import InputError
from bothwrong.seats.spec import SeatSpec

_HOMES = {
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
    "openai": "https://api.openai.com/v1",
}
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "openai": ("OPENAI_API_KEY",),
}
_URL_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
    "openai": "OPENAI_BASE_URL",
}
# These clients add the version to the path themselves.
_VERSION_IN_PATH = {"anthropic": "/v1", "google": "/v1beta", "ollama": "/v1"}
_OLLAMA_PORT = 11434
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_KEY, _SHORTEST_SECRET = 8, 16  # shorter values are placeholders, and may be words


def base_url(spec: SeatSpec) -> str:
    provider = spec.provider or ""
    url = spec.base_url or _HOMES.get(provider) or _ollama_host()
    return url.rstrip("/").removesuffix(_VERSION_IN_PATH.get(provider, ""))


def is_at_home(spec: SeatSpec) -> bool:
    """Whether its requests go to the provider itself."""
    return spec.provider in _HOMES and _is_host_of(str(spec.provider), spec)


def server(spec: SeatSpec) -> str:
    """The host and port, with one name for all the spellings of this machine."""
    parts = urlsplit(base_url(spec))
    host, address = parts.hostname or "", _address(parts.hostname or "")
    if address and (address.is_loopback or address.is_unspecified):
        host = "localhost"
    return f"{host}:{parts.port}" if parts.port else host


def is_local(spec: SeatSpec) -> bool:
    """Whether its server is the user's own, which may have room for only one model."""
    host = urlsplit(base_url(spec)).hostname or ""
    if address := _address(host):
        return not address.is_global
    return "." not in host or host.endswith((".local", ".lan", ".internal", ".localhost"))


def api_key(spec: SeatSpec) -> str | None:
    provider, at_home = spec.provider or "", is_at_home(spec)
    _refuse_redirection(spec)
    names = (spec.api_key_env,) if spec.api_key_env else _KEY_VARIABLES[provider] if at_home else ()
    for owner, variables in _KEY_VARIABLES.items():
        if spec.api_key_env in variables and not _is_host_of(owner, spec):
            raise spec.refusal(
                f"{spec.api_key_env} goes only to {urlsplit(_HOMES[owner]).netloc}, never to "
                f"{server(spec)}. Put that server's key in a variable with another name."
            )
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[ -~]+", key):
                message = f"Seat '{spec.name}': {name} holds a character that no key has."
                raise InputError("bad-key", message)
            return key
    if names:
        message = f"Seat '{spec.name}' needs a key: set the variable {' or '.join(names)}."
        raise InputError("missing-key", message)
    return None


class Secrets:
    """Servers and scripts quote keys in their errors. This takes them out."""

    def __init__(self, spec: SeatSpec) -> None:
        keys = {spec.api_key_env, *spec.key_variables}.union(*_KEY_VARIABLES.values())
        values = {
            value.strip()
            for name, value in os.environ.items()
            if (name in keys and len(value.strip()) >= _SHORTEST_KEY)
            or (_SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET)
        }
        self._values = sorted(values, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, "[key]")
        return text


def _is_host_of(provider: str, spec: SeatSpec) -> bool:
    own, used = urlsplit(_HOMES[provider]), urlsplit(base_url(spec))
    return own[:2] == used[:2]


def _refuse_redirection(spec: SeatSpec) -> None:
    """Following the variable would hide it from the fingerprint; ignoring it would leak a key."""
    name = _URL_VARIABLES.get(spec.provider or "", "")
    url = os.environ.get(name)
    if url and not spec.base_url and not f"{url}/".startswith(f"{_origin(base_url(spec))}/"):
        raise spec.refusal(
            f"{name} is set, but bothwrong takes addresses from the configuration alone. "
            f"Give the seat a base_url and an api_key_env, or unset {name}."
        )


def _origin(url: str) -> str:
    return "://".join(urlsplit(url)[:2])


def _ollama_host() -> str:
    """OLLAMA_HOST as Ollama reads it: a URL, or a host or port or both."""
    host = os.environ.get("OLLAMA_HOST", "").strip()
    if "://" in host:
        return host
    name, port = re.fullmatch(r"(.*?)(?::(\d{1,5}))?", host).groups()  # type: ignore[union-attr]
    return f"http://{name or '127.0.0.1'}:{port or _OLLAMA_PORT}"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None

"""The settings that make a seat what it is, and how they are shown in its name."""

from collections.abc import Mapping, Sequence
from typing import Any

from bothwrong.readers import names
from bothwrong.readers.formats.json_text import as_text
from bothwrong.readers.logs import content


def flattened(settings: Mapping[str, Any], skip: Sequence[str] = ()) -> dict[str, Any]:
    """The settings that are set, without those that cannot change an answer or are secret."""
    secret = ("apikey", "token", "authtoken", "accesstoken", "password", "secret", "headers")
    return {
        name: value
        for name, value in settings.items()
        if value not in (None, {}, [], "")
        and name not in skip
        and not names.fold(name).endswith(secret)
    }


def setting_text(value: Any) -> str:
    """Short and plain values are shown. Others, which may hold a password, are only told apart."""
    text = "default" if value is None else as_text(value) or ""
    if isinstance(value, dict) or "://" in text:
        return content.digest(value)[:6]
    return content.shortened(text, 32)

"""JSON as tools write it, with NaN and Infinity, and errors that say where."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from bothwrong.errors import InputError
from bothwrong.readers import limits
from bothwrong.readers.formats.text import open_text, read_line


def parse(text: str | bytes, where: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        pass  # Python's own parser takes NaN, and explains the rest better
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut_off = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        cause = "it is cut off" if cut_off else f"{error.msg} at {line}column {error.colno}"
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
    raise invalid(where, cause)


def invalid(where: str, cause: str) -> InputError:
    return InputError("broken-file", f"{where} is not valid JSON: {cause}. Mend or remove it.")


def load(path: Path, name: str) -> Any:
    limits.check_bytes(name, path.stat().st_size, limits.RECORD_BYTES, "Save it as JSON Lines.")
    with open_text(path, name) as file:
        return parse(file.read(), name)


def lines(path: Path, name: str) -> Iterator[tuple[int, Any]]:
    """The values of a JSON Lines file, with their line numbers."""
    with open_text(path, name) as file:
        for number, line in enumerate(iter(lambda: read_line(file, name), ""), 1):
            if not line.isspace():
                yield number, parse(line, f"{name}, line {number}")


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)

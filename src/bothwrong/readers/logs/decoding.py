"""JSON from logs: typed, and read a record at a time however large the file."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO, TypeVar

import msgspec

from bothwrong.errors import InputError
from bothwrong.readers import limits
from bothwrong.readers.formats import json_text
from bothwrong.readers.formats.text import open_text

T = TypeVar("T")
Keys = tuple[str, ...]
_CHUNK = 2_000_000
_SPACE = re.compile(r"\s*")


def convert(value: Any, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            "unknown-layout",
            f"{where} is not laid out as its tool lays out a log: {error}. If it was not edited, "
            "it may be of a version that bothwrong does not know: save the results as a table.",
        ) from None


def decode(data: bytes, kind: type[T], where: str) -> T:
    """Skips what `kind` does not name without building it, which is most of a log."""
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except (ValueError, RecursionError):
        return convert(json_text.parse(data, where), kind, where)


def load(path: Path, kind: type[T]) -> T:
    return convert(json_text.load(path, str(path)), kind, str(path))


def walk(path: Path, lists: Collection[Keys]) -> Iterator[tuple[Keys, Any]]:
    """Each element of the lists at these keys, and each value beside the way to them.

    The streaming parsers refuse NaN, which Python tools write, so this steps Python's own.
    """
    with open_text(path, str(path)) as file:
        cursor = _Cursor(file, str(path))
        yield from _walk(cursor, (), lists)
        if cursor.peek():
            raise cursor.broken("more text follows its end")


def elements(path: Path, keys: Keys, kind: type[T]) -> Iterator[T]:
    found = (value for at, value in walk(path, [keys]) if at == keys and value is not None)
    return (convert(value, kind, f"{path}, record {n}") for n, value in enumerate(found, 1))


def _walk(cursor: "_Cursor", keys: Keys, lists: Collection[Keys]) -> Iterator[tuple[Keys, Any]]:
    if keys in lists and cursor.peek() == "[":
        for _ in cursor.members("]"):
            yield keys, cursor.value()
    elif cursor.peek() == "{" and any(
        len(to) > len(keys) and to[: len(keys)] == keys for to in lists
    ):
        for _ in cursor.members("}"):
            key = cursor.value()
            cursor.take(":")
            yield from _walk(cursor, (*keys, key), lists)
    else:
        yield keys, cursor.value()


class _Cursor:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._line = "", 0, 1
        self._decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        mark = self.peek()
        if not mark or mark not in expected:
            raise self.broken(f"{mark!r} is out of place" if mark else None)
        self._at += 1
        return mark

    def members(self, closing: str) -> Iterator[None]:
        self.take("[{")
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._near_end(error.pos) and not error.msg.startswith("Unterminated"):
                    self._at = error.pos
                    raise self.broken(error.msg) from None
                if not self._more():
                    closed = self._text[error.pos :].strip() in ("}", "]")
                    self._at = error.pos
                    raise self.broken(error.msg if closed else None) from None
            except (ValueError, RecursionError):
                raise self.broken("a value is too long or too deeply nested") from None
            else:
                if not (self._near_end(end) and self._more()):  # a number may go on
                    self._at = end
                    return value

    def broken(self, cause: str | None) -> InputError:
        line = self._line + self._text.count("\n", 0, self._at)
        return json_text.invalid(
            self._name, f"{cause} at line {line}" if cause else "it is cut off"
        )

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < len("-Infinity") + 3

    def _more(self) -> bool:
        held = len(self._text) - self._at
        limits.check_bytes(f"A record of {self._name}", held, limits.RECORD_BYTES, "Leave it out.")
        more = self._file.read(max(_CHUNK, held))
        if more:
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

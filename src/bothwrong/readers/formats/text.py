"""Text files, read as UTF-8."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr, TextIO

from bothwrong.errors import InputError
from bothwrong.readers import limits


@contextmanager
def open_text(path: Path, name: str) -> Iterator[TextIO]:
    with decoding(name), path.open(encoding="utf-8-sig", newline="") as file:
        yield file


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise not_utf8(name, f" (near {near!r})" if error.start else "") from None


def not_utf8(name: str, detail: str = "") -> InputError:
    return InputError(
        "not-utf8", f"{name} is not UTF-8 text{detail}. Save it as UTF-8 (in Excel: CSV UTF-8)."
    )


def read_line(file: IO[AnyStr], name: str) -> AnyStr:
    line = file.readline(limits.RECORD_BYTES + 1)
    limits.check_bytes(f"A line of {name}", len(line), limits.RECORD_BYTES, "Is it a table?")
    return line

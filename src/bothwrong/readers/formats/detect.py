"""Tells a file's format from its first bytes, and opens it."""

import codecs
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from bothwrong.errors import InputError
from bothwrong.readers import limits
from bothwrong.readers.formats import delimited, frames, text
from bothwrong.readers.formats.grid import Grid
from bothwrong.readers.part import NoResultsError

Kind = Literal["delimited", "workbook", "parquet", "json", "json-lines", "zip"]
_HEAD = 65_536
_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9")
_JSON_START = re.compile(rb'\s*(\{\s*("|\}|$)|\[\s*([\[\]{"\d]|$))')
# A whole value on one line, and the start of another on the next.
_TWO_LINES = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def kind_of(path: Path, name: str) -> Kind:
    limits.check_bytes(name, path.stat().st_size, limits.FILE_BYTES, "Save it as Parquet.")
    with path.open("rb") as file:
        head = file.read(_HEAD).removeprefix(codecs.BOM_UTF8)
    if head.startswith(b"PAR1"):
        return "parquet"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if head.startswith(b"PK\x03\x04"):
        return _zip_kind(path, name)
    _refuse_other_bytes(head, name)
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(head):
        in_lines = suffix in (".jsonl", ".ndjson") and head.lstrip()[:1] != b"["
        return "json-lines" if in_lines or _TWO_LINES.match(head) else "json"
    return "delimited"


def _refuse_other_bytes(head: bytes, name: str) -> None:
    if not head.strip():
        raise NoResultsError("empty-file", f"{name} is empty.")
    if head.startswith(_COMPRESSED):
        raise NoResultsError("unknown-format", f"{name} is compressed. Unpack it first.")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or head[1:8:2] == bytes(4):
        raise text.not_utf8(name, ", but UTF-16")
    if head[:1024].count(0) > 1:
        raise unknown_format(name)


def unknown_format(name: str) -> NoResultsError:
    return NoResultsError(
        "unknown-format",
        f"{name} is in no format that bothwrong reads: CSV, TSV, Excel, JSON, JSON Lines, "
        "Parquet, or a log of Inspect, promptfoo, lm-evaluation-harness, HELM or SWE-bench.",
    )


def _zip_kind(path: Path, name: str) -> Kind:
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(
            "broken-file",
            f"{name} is a cut-off or damaged archive: its index is missing. "
            "If it is still being written, wait; otherwise copy it again, or remove it.",
        ) from None
    return "workbook" if members & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} else "zip"


def open_grid(
    path: Path, name: str, kind: Kind, sheet: str | None = None, known: Collection[str] = ()
) -> Grid:
    """`known` holds column names that the user gave, which help to find the header."""
    if kind == "delimited":
        return delimited.open_grid(path, name, known)
    if kind == "parquet":
        return frames.open_parquet(path, name)
    if kind == "workbook":
        from bothwrong.readers.formats import excel

        return excel.open_grid(path, name, sheet, known)
    if kind == "zip":
        raise NoResultsError("unknown-format", f"{name} is an archive. Unpack it first.")
    from bothwrong.readers.formats import json_table

    return json_table.open_grid(path, name, lines=kind == "json-lines")

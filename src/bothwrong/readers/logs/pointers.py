"""The way back from a row to the reply in its log: TOOL:/path/to/log#KEY."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from bothwrong.errors import InputError
from bothwrong.outcomes import Evidence
from bothwrong.readers.logs.tools import TOOLS


def prefix(tool: str, path: Path) -> str:
    return f"{tool}:{path.absolute()}#".encode(errors="replace").decode()


def escaped(key: str) -> str:
    return key.replace("%", "%25").replace("#", "%23")


def portable(table: pl.DataFrame) -> pl.DataFrame:
    """For a file that may be passed on: pointers without the working or home folder's name."""
    if "evidence" not in table.columns:
        return table
    evidence = pl.col("evidence")
    for folder, short in ((Path.cwd(), ""), (_expanded("~"), f"~{os.sep}")):
        if folder != folder.parent:
            inside = pl.escape_regex(f"{folder}{os.sep}".encode(errors="replace").decode())
            evidence = evidence.str.replace(f"^({'|'.join(TOOLS)}):{inside}", f"${{1}}:{short}")
    return table.with_columns(evidence)


def fetch_evidence(values: Iterable[str]) -> dict[str, Evidence]:
    """What the log readers' pointers lead to. Other values, and lost logs, are left out."""
    wanted: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for value in values:
        tool, _, place = value.partition(":")
        path, _, key = place.rpartition("#")
        if tool in TOOLS and path:
            wanted[tool, path][key.replace("%23", "#").replace("%25", "%")] = value
    found: dict[str, Evidence] = {}
    for (tool, path), keys in wanted.items():
        reader = TOOLS[tool].reader
        try:
            if log := _located(path):
                found |= {keys[key]: text for key, text in reader.evidence(log, keys)}
        except (InputError, OSError, ValueError):
            continue
    return found


def _located(path: str) -> Path | None:
    """A relative path is from the working directory, or the nearest one above it that has it."""
    places = (folder / _expanded(path) for folder in (Path.cwd(), *Path.cwd().parents))
    return next((place for place in places if place.is_file()), None)


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises where there is no home)

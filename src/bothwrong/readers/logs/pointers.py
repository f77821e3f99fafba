"""The way back from a row to the reply in its log: TOOL:/path/to/log#KEY."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from bothwrong.errors import InputError
from bothwrong.outcomes import Evidence
from bothwrong.readers.logs.tools import TOOLS


def prefix(tool: str, path: Path) -> str:
    return f"{tool}:{path.resolve()}#".encode(errors="replace").decode()


def escaped(key: str) -> str:
    return key.replace("%", "%25").replace("#", "%23")


def fetch_evidence(values: Iterable[str]) -> dict[str, Evidence]:
    """What the log readers' pointers lead to. Other values, and lost logs, are left out."""
    wanted: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for value in values:
        tool, _, place = value.partition(":")
        path, _, key = place.rpartition("#")
        if tool in TOOLS and Path(path).is_absolute():
            wanted[tool, path][key.replace("%23", "#").replace("%25", "%")] = value
    found: dict[str, Evidence] = {}
    for (tool, path), keys in wanted.items():
        reader = TOOLS[tool].reader
        try:
            if Path(path).is_file():
                found |= {keys[key]: text for key, text in reader.evidence(Path(path), keys)}
        except (InputError, OSError, ValueError):
            continue
    return found

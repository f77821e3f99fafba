"""Finds the files that a path stands for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bothwrong.errors import InputError
from bothwrong.readers import limits

_NEVER_RESULTS = ("node_modules", "__pycache__", "__MACOSX")


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError("no-such-file", f"{error.filename or name} does not exist.") from None
    except OSError as error:
        message = f"{error.filename or name} cannot be read: {error.strerror or error}."
        raise InputError("unreadable-file", message) from None


def identity(path: Path) -> tuple[int, int]:
    """The same for every path that leads to one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def walk(folder: Path) -> list[Path]:
    """Its files in name order, without hidden ones and Excel's lock files. Links are followed."""
    found: list[Path] = []
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=_stop, followlinks=True):
        if identity(Path(parent)) in seen:
            folders.clear()
            continue
        seen.add(identity(Path(parent)))
        folders[:] = sorted(name for name in folders if _shown(name))
        found += (Path(parent, name) for name in sorted(files) if _shown(name))
        limits.check_count(str(folder), len(found), limits.FILES, "files")
    return found


def _shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _NEVER_RESULTS


def _stop(error: OSError) -> None:
    raise error

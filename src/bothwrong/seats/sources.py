"""The texts and files that a script seat is made of."""

import ast
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from bothwrong.errors import InputError
from bothwrong.seats.spec import SeatSpec

# Other arguments may be files that the command writes, which must not make it a new seat.
_CODE_SUFFIXES = re.compile(
    r"\.(py|[cm]?[jt]s|sh|bash|ps1|rb|pl|php|lua|r|jl|go|java|jar|awk|jq|sql|json|toml|ya?ml|md)",
    re.IGNORECASE,
)
_INSTALLED = {".venv", "venv", "node_modules"}
_SHELLS = {"sh", "bash", "dash", "zsh"}
# What follows a > is written to, so it stays in its word and names no file.
_SHELL_WORD = re.compile(r"""(?:>\s*)?[^\s"'|&;<>()]+""")
_NOT_SQL = re.compile(r"'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/", re.DOTALL)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError("cannot-read", f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError("cannot-read", f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def command_line(spec: SeatSpec) -> list[str]:
    if not isinstance(spec.command, str):
        return list(spec.command or ())
    try:
        return shlex.split(spec.command) or [spec.command]
    except ValueError as error:
        raise spec.refusal(f"cannot split the command into words: {error}.") from error


def query_text(spec: SeatSpec) -> str:
    query = (spec.sql or "").strip()
    return read_text(spec.folder / query).strip() if query.lower().endswith(".sql") else query


def query_parameters(spec: SeatSpec) -> list[str]:
    marks = r"\$" if spec.engine == "duckdb" else "[:$@]"
    names = re.findall(rf"(?<![\w:]){marks}([^\W\d]\w*)", _NOT_SQL.sub(" ", query_text(spec)))
    return list(dict.fromkeys(names))


def schema_document(spec: SeatSpec) -> Any:
    if not isinstance(spec.schema, str):
        return spec.schema
    is_inline = spec.schema.lstrip().startswith("{")
    try:
        return json.loads(spec.schema if is_inline else read_text(spec.folder / spec.schema))
    except json.JSONDecodeError as error:
        raise spec.refusal(f"its schema is not JSON: {error}.") from error


def code_files(spec: SeatSpec) -> list[Path]:
    """The files whose change makes it another seat, with the local modules that they import."""
    files = [*_named_files(spec), *_declared_files(spec)]
    for file in files:  # grows as imports are found
        if file.suffix == ".py":
            found = dict.fromkeys(_imports(file, _roots(spec)))
            files += [path for path in found if path not in files]
    return files


def _roots(spec: SeatSpec) -> list[Path]:
    return [spec.folder, spec.folder / "src"]


def _named_files(spec: SeatSpec) -> Iterator[Path]:
    if spec.function:
        yield from _module_files(spec.function.partition(":")[0], _roots(spec))
    words = command_line(spec)
    if words and _is_own_program(spec.folder, Path(words[0])):
        yield spec.folder / words[0]
    for before, word in pairwise(_with_shell_lines_split(words)):
        path = spec.folder / word.rpartition("=")[2]
        if before == "-m":
            yield from _module_files(f"{word}.__main__", _roots(spec))
        elif _CODE_SUFFIXES.fullmatch(path.suffix) and os.path.isfile(path):  # noqa: PTH113
            yield path  # os.path.isfile takes a word too long to be a file's name


def _with_shell_lines_split(words: Sequence[str]) -> list[str]:
    """`sh -c "python critic.py | tail -1"` names its script inside one word."""
    split = list(words[:1])
    for before, word in pairwise(words):
        is_line = re.fullmatch(r"-[a-z]*c", before) and _SHELLS & {Path(w).name for w in split}
        split += _SHELL_WORD.findall(word) if is_line else [word]
    return split


def _is_own_program(folder: Path, program: Path) -> bool:
    """An interpreter differs from one machine to the next, and is no part of the checkout."""
    path = folder / program
    if _INSTALLED & set(program.parts) or not os.path.isfile(path):  # noqa: PTH113
        return False
    if _CODE_SUFFIXES.fullmatch(path.suffix) or path.resolve().is_relative_to(folder.resolve()):
        return True
    if program.is_absolute() or (path.parent.parent / "pyvenv.cfg").exists():
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(2) == b"#!"
    return False


def _declared_files(spec: SeatSpec) -> Iterator[Path]:
    for name in (*(spec.code or ()), *filter(None, [spec.database])):
        path = spec.folder / name
        if not path.exists():
            raise spec.refusal(f"{path} does not exist.")
        within = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from (file for file in within if file.is_file() and "__pycache__" not in file.parts)


def _module_files(module: str, roots: Sequence[Path]) -> Iterator[Path]:
    names = [name for name in module.split(".") if name.isidentifier()]
    for root in roots:
        for depth in range(1, len(names) + 1):
            stem = root.joinpath(*names[:depth])
            yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))


def _imports(file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # running it will say so
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, [file.parent, *roots])
        elif isinstance(node, ast.ImportFrom):
            relative = file.parents[node.level - 1 : node.level]
            for alias in node.names:
                module = f"{node.module or ''}.{alias.name}"
                yield from _module_files(module, relative if node.level else [file.parent, *roots])

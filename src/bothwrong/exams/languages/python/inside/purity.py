"""Tells whether a change at import could reach anything outside the project, unseen."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .compiling import family
from .state import contents
from .target import Target

# Calling these changes nothing but what they return or are given.
_PURE = {
    "abc", "bisect", "builtins", "collections", "copy", "dataclasses", "datetime", "enum",
    "fractions", "functools", "itertools", "math", "operator", "_operator", "re", "string",
    "textwrap", "types", "typing", "typing_extensions", "unicodedata", "_functools", "_bisect",
}  # fmt: skip
_IMPURE_BUILTINS = {"open", "exec", "eval", "setattr", "delattr", "globals", "vars", "__import__"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Purity:
    def __init__(self, target: Target, project_modules: set[str], hits: set[int]) -> None:
        """`hits` are the probes that the import ran."""
        self._filename, self._hits = target.filename, hits
        self._namespace, self._own = vars(target.modules[0]), project_modules
        self._reaching: list[tuple[tuple[int, int], set[str]]] = []
        self.unprobed: set[str] = set()  # names that lambdas outside any function use
        for statement, parts in _run_at_import(target.compiler.parse().body, []):
            nodes = [node for part in parts for node in ast.walk(part)]
            names, is_pure = self._reach(_names(nodes))
            if (not is_pure and _may_act(statement, nodes)) or isinstance(statement, ast.With):
                self._reaching.append((target.compiler.span(statement), names))
            lazy = (node for node in nodes if isinstance(node, (ast.Lambda, ast.GeneratorExp)))
            self.unprobed |= _names(inner for node in lazy for inner in ast.walk(node))

    def contains(self, edit: tuple[int, int], new_names: set[str], changed: set[str]) -> bool:
        """Whether no statement that may reach outside is edited, or uses a changed name."""
        start, end = edit
        touched = (
            (low <= end and start <= high) or names & changed
            for (low, high), names in self._reaching
        )
        return self._reach(new_names)[1] and not any(touched)

    def _reach(self, names: set[str]) -> tuple[set[str], bool]:
        """The names that these lead to through the project's code, and whether all are pure."""
        waiting, seen, is_pure = self._look_up(names, self._namespace), set(), True
        reached = set(names)
        while waiting:
            value = waiting.pop()
            if id(value) in seen:
                continue
            seen.add(id(value))
            if _home(value) not in self._own or isinstance(value, ModuleType):
                is_pure = is_pure and _is_pure(value)
                waiting += _wrapped(value)
            elif type(value) is FunctionType:
                used = set().union(*map(_own_names, filter(self._ran, family(value.__code__))))
                reached |= used
                waiting += [*self._look_up(used, value.__globals__), *_wrapped(value)]
            else:
                kind = value if isinstance(value, type) else type(value)
                waiting += [member for base in kind.__mro__[:-1] for member in vars(base).values()]
        return reached, is_pure

    def _ran(self, code: CodeType) -> bool:
        """A probe's number is among its function's constants. What has no probes may have run."""
        is_probed = code.co_filename == self._filename and "<" not in code.co_name
        return not is_probed or any(c in self._hits for c in code.co_consts if type(c) is int)

    def _look_up(self, names: set[str], namespace: dict[str, Any]) -> list[Any]:
        found = [namespace[name] for name in names if name in namespace]
        return found + [getattr(builtins, name) for name in names & _IMPURE_BUILTINS]


def used_names(code: CodeType) -> set[str]:
    return set().union(*map(_own_names, family(code)))


def _own_names(code: CodeType) -> set[str]:
    """Globals, attributes, and strings that `getattr` might take."""
    return {*code.co_names, *(c for c in code.co_consts if isinstance(c, str))}


def _run_at_import(
    block: list[ast.stmt], around: list[ast.AST]
) -> Iterator[tuple[ast.stmt, list[ast.AST]]]:
    """Each statement with its parts that run at import. A class's bases act on its whole body."""
    for statement in block:
        if isinstance(statement, _DEFINITIONS):
            defaults = [*statement.args.defaults, *filter(None, statement.args.kw_defaults)]
            yield statement, [*statement.decorator_list, *defaults, *around]
        elif isinstance(statement, ast.ClassDef):
            header = [*statement.decorator_list, *statement.bases, *statement.keywords, *around]
            yield statement, header
            yield from _run_at_import(statement.body, header)
        else:
            yield statement, [statement, *around]


def _may_act(statement: ast.stmt, nodes: list[ast.AST]) -> bool:
    """Giving something another name does nothing to it."""
    is_alias = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name)
    return not is_alias or any(isinstance(node, (ast.Attribute, ast.Subscript)) for node in nodes)


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    named = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in named}


def _home(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    if type(value) is FunctionType:
        return str(value.__globals__.get("__name__"))
    is_named = isinstance(value, type) or type(value) is type(len)
    return str((value if is_named else type(value)).__module__ or "builtins")


def _is_pure(value: Any) -> bool:
    impure = any(value is getattr(builtins, name) for name in _IMPURE_BUILTINS)
    return _home(value).partition(".")[0] in _PURE and not impure


def _wrapped(value: Any) -> list[Any]:
    """The functions inside a wrapper, such as a cache, a property or a decorator's closure."""
    found, layer = [], [value] if callable(value) or hasattr(type(value), "__get__") else []
    for _ in range(0 if isinstance(value, type) else 3):
        layer = [part for outer in layer if not isinstance(outer, type) for part in contents(outer)]
        found += [part for part in layer if type(part) is FunctionType]
        layer = [part for part in layer if type(part) is not dict or "__builtins__" not in part]
    return found

"""Collects test files a second time, so that what they work out at import uses the mutant."""

from __future__ import annotations

import sys
from collections.abc import Collection

import pytest

from .probing import take_hits
from .state import Watch

FIRST_MARKS = pytest.StashKey["list[pytest.Mark]"]()  # those that a test had when it was collected


def collect_anew(items: Collection[pytest.Item]) -> dict[str, pytest.Item]:
    """All the tests of these tests' files, by name."""
    nodes = dict.fromkeys(item.getparent(pytest.Module) for item in items)
    for node in nodes:
        sys.modules.pop(getattr(node and node.obj, "__name__", ""), None)
    made = [type(n).from_parent(n.parent, path=n.path) for n in nodes if n and n.parent]
    found = {item.nodeid: item for node in made for item in node.session.genitems(node)}
    for old in items:
        if new := found.get(old.nodeid):  # a conftest may have added marks since
            first = set(map(id, old.stash.get(FIRST_MARKS, ())))
            new.own_markers += [mark for mark in old.own_markers if id(mark) not in first]
    return found


def is_repeatable(items: Collection[pytest.Item], hits: set[int], watch: Watch) -> bool:
    """Whether collecting them again runs these probes as at first, and changes no other module.

    It does not where a cache holds the first answers, or a registry the first entries.
    """
    modules = {getattr(item, "module", None) for item in items}
    take_hits()
    collect_anew(items)
    for module in filter(None, modules):
        package, _, name = module.__name__.rpartition(".")
        if hasattr(sys.modules.get(package), name):
            setattr(sys.modules[package], name, module)
    return take_hits() == hits and not watch.has_changed()

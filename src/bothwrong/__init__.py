"""Measure whether a second model catches what the first misses, and whether it earns its cost."""

import importlib
from typing import TYPE_CHECKING, Any

from bothwrong.errors import BothwrongError, InputError, Notice, StoppedEarlyError

if TYPE_CHECKING:
    from bothwrong.verbs.check import check
    from bothwrong.verbs.compare import Comparison, compare
    from bothwrong.verbs.demo import demo
    from bothwrong.verbs.doctor import doctor
    from bothwrong.verbs.exam import exam
    from bothwrong.verbs.export import export
    from bothwrong.verbs.grade import grade, suggest
    from bothwrong.verbs.history import history
    from bothwrong.verbs.init import init
    from bothwrong.verbs.items import items
    from bothwrong.verbs.panel import panel
    from bothwrong.verbs.record import record
    from bothwrong.verbs.run import run

__all__ = [
    "BothwrongError",
    "Comparison",
    "InputError",
    "Notice",
    "StoppedEarlyError",
    "check",
    "compare",
    "demo",
    "doctor",
    "exam",
    "export",
    "grade",
    "history",
    "init",
    "items",
    "panel",
    "record",
    "run",
    "suggest",
]


def __getattr__(name: str) -> Any:
    """Each verb loads on first use, so that none pays for another's libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'bothwrong' has no attribute '{name}'")
    module = {"Comparison": "compare", "suggest": "grade"}.get(name, name)
    return getattr(importlib.import_module(f"bothwrong.verbs.{module}"), name)


def __dir__() -> list[str]:
    return __all__

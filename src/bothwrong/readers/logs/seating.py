"""Which runs are one seat, and what that seat is called."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bothwrong.readers.logs import content
from bothwrong.readers.logs.run import Run
from bothwrong.readers.logs.settings import setting_text


def seat_names(runs: Sequence[Run], sets: dict[Run, str]) -> dict[Run, str]:
    """The model's name, with the settings that tell its runs on the same items apart.

    Each task has prompts of its own, so settings are never compared across sets of items.
    """
    by_model: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_model[run.model].append(run)
    names = {}
    for model, own in by_model.items():
        rivals: dict[tuple[str, str], list[Run]] = defaultdict(list)
        for run in own:
            rivals[run.tool, sets[run]].append(run)
        telling = _telling_settings([group for group in rivals.values() if len(group) > 1])
        several_tools = len({run.tool for run in own}) > 1
        for run in own:
            shown = {key: setting_text(_setting(run, key)) for key in telling}
            # A value that only another task has is part of that task, and makes no new seat.
            marks = [f"{key}={text}" for key, text in shown.items() if text in telling[key]]
            marks = [run.tool, *marks] if several_tools else marks
            names[run] = f"{model} ({', '.join(marks)})" if marks else model
    return names


def _setting(run: Run, key: str) -> Any:
    value = run.task.partition("(")[0] if key == "task" else run.settings.get(key)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _telling_settings(groups: list[list[Run]]) -> dict[str, set[str]]:
    """As few settings as tell apart all runs that differ, with the values that do it."""
    every = dict.fromkeys(key for group in groups for run in group for key in run.settings)
    telling: dict[str, set[str]] = defaultdict(set)
    for key in ("task", *every):
        splits = [_split(group, key) for group in groups]
        for run in (run for parts in splits if len(parts) > 1 for part in parts for run in part):
            telling[key].add(setting_text(_setting(run, key)))
        groups = [part for parts in splits for part in parts]
    return telling


def _split(group: list[Run], key: str) -> list[list[Run]]:
    parts: dict[str, list[Run]] = defaultdict(list)
    for run in group:
        if _knows(run, key):
            parts[content.digest([_setting(run, key)])].append(run)
    if len(parts) < 2:
        return [group]
    silent = [run for run in group if not _knows(run, key)]
    return [*parts.values(), *([silent] if silent else [])]


def _knows(run: Run, key: str) -> bool:
    return run.settings_known or key in run.settings

"""Which runs are one seat, and what that seat is called."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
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
        keys = _telling_keys([group for group in rivals.values() if len(group) > 1])
        several_tools = len({run.tool for run in own}) > 1
        for run in own:
            marks = [f"{key}={setting_text(_setting(run, key))}" for key in keys]
            marks = [run.tool, *marks] if several_tools else marks
            names[run] = f"{model} ({', '.join(marks)})" if marks else model
    return names


def _setting(run: Run, key: str) -> Any:
    value = run.task if key == "task" else run.settings.get(key)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _telling_keys(groups: list[list[Run]]) -> list[str]:
    """As few settings as tell apart all runs that differ."""
    every = dict.fromkeys(key for group in groups for run in group for key in run.settings)
    keys = []
    for key in (*every, "task"):
        split = [part for group in groups for part in _split(group, key)]
        if len(split) > len(groups):
            keys.append(key)
            groups = split
    return keys


def _split(group: list[Run], key: str) -> Iterable[list[Run]]:
    parts: dict[str, list[Run]] = defaultdict(list)
    for run in group:
        if run.settings_known or key in run.settings:
            parts[content.digest([_setting(run, key)])].append(run)
    if len(parts) < 2:
        return [group]
    silent = [run for run in group if not run.settings_known and key not in run.settings]
    return [*parts.values(), *([silent] if silent else [])]

"""Where a verb's results come from, and what is already stated about them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from bothwrong import readers
from bothwrong.analysis.choice import with_exact_names
from bothwrong.analysis.comparison import Analysis
from bothwrong.analysis.steps import Steps
from bothwrong.errors import Notice
from bothwrong.outcomes import Evidence, Outcomes
from bothwrong.question import Question
from bothwrong.readers import ReadOptions, SourceLike

_CONFIG = Path("bothwrong.toml")


def load(sources: Sequence[SourceLike], **options: Unpack[ReadOptions]) -> Outcomes:
    """The sources' results; with none, those of the latest stored run."""
    if sources:
        return readers.read(sources, **options)
    from bothwrong.store import latest_outcomes

    return latest_outcomes()


def analyse(sources: Sequence[SourceLike], options: Mapping[str, Any]) -> Analysis:
    return Analysis(*load_with_question(sources, options))


def load_with_question(
    sources: Sequence[SourceLike], options: Mapping[str, Any]
) -> tuple[Outcomes, Question, Steps | None]:
    """The options come first, then a stored run's own flags, then the `[decision]` table."""
    reading, flags = split_options(options)
    Question(**flags)  # a bad flag is refused before the reading, which may take long
    if not sources:
        return _latest_run(flags)
    outcomes = load(sources, **reading)
    configured = _configured(outcomes, _CONFIG)
    if used := sorted(configured.keys() - flags.keys()):
        note = Notice("decision-configured", f"Took {', '.join(used)} from {_CONFIG}.")
        outcomes = replace(outcomes, warnings=(*outcomes.warnings, note))
    return outcomes, Question(**layered(configured, flags)), None


def split_options(options: Mapping[str, Any]) -> tuple[Any, Any]:
    """Keyword arguments for reading, and the rest."""
    reading = {name: options[name] for name in options if name in ReadOptions.__annotations__}
    return reading, {name: options[name] for name in options if name not in reading}


def fetch_evidence(values: Iterable[str]) -> dict[str, Evidence]:
    """What each value of the evidence column stands for. One that leads nowhere is shown as is."""
    from bothwrong import store

    distinct = set(values)
    found = readers.fetch_evidence(distinct) | store.fetch_evidence(distinct)
    return {value: found.get(value, Evidence(None, value)) for value in distinct}


def _latest_run(flags: Mapping[str, Any]) -> tuple[Outcomes, Question, Steps | None]:
    from bothwrong.decisions.runs import steps_of
    from bothwrong.store import Store

    with Store(create=False) as store:
        run, outcomes = store.latest()
        configured = _configured(outcomes, Path(run.details.get("config") or _CONFIG))
        # What the run took from the configuration is taken afresh; its own flags stand.
        question = Question(**layered(configured, run.details.get("flags", {}), flags))
        question = with_exact_names(question, outcomes.seats, outcomes.classes)
        return outcomes, question, steps_of(store, run, outcomes, question)


def _configured(outcomes: Outcomes, path: Path) -> Mapping[str, Any]:
    """The `[decision]` table, unless it names seats or classes that these results lack."""
    if not path.exists():
        return {}
    from bothwrong.config import load_config

    options = load_config(path).decision.options
    stated = Question(**options)
    seats = {*filter(None, [stated.primary]), *stated.challengers, *stated.costs}
    return (
        options
        if seats <= set(outcomes.seats) and set(stated.classes) <= set(outcomes.classes)
        else {}
    )


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Question options, each layer over those before it."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.get("all_pairs") or layer.get("primary") in merged.get("challengers", ()):
            merged.pop("challengers", None)  # they were challengers of another question
        merged |= {**layer, "costs": {**merged.get("costs", {}), **layer.get("costs", {})}}
    return merged

"""Where a verb's results come from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from bothwrong import readers
from bothwrong.errors import InputError
from bothwrong.outcomes import Evidence, Outcomes
from bothwrong.readers import ReadOptions, SourceLike


def load(sources: Sequence[SourceLike], **options: Unpack[ReadOptions]) -> Outcomes:
    if not sources:
        raise InputError("no-results", "Name a file or folder of results. Or try `bothwrong demo`.")
    return readers.read(sources, **options)


def split_options(options: Mapping[str, Any]) -> tuple[Any, Any]:
    """Keyword arguments for reading, and the rest."""
    reading = {name: options[name] for name in options if name in ReadOptions.__annotations__}
    return reading, {name: options[name] for name in options if name not in reading}


def fetch_evidence(values: Iterable[str]) -> dict[str, Evidence]:
    """What each value of the evidence column stands for. One that leads nowhere is shown as is."""
    distinct = set(values)
    found = readers.fetch_evidence(distinct)
    return {value: found.get(value, Evidence(None, value)) for value in distinct}

"""How the tests and columns of a promptfoo file are told apart and named."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bothwrong.readers import names
from bothwrong.readers.formats.json_text import as_text
from bothwrong.readers.logs import content
from bothwrong.readers.logs.promptfoo_files import (
    Result,
    results,
)
from bothwrong.readers.logs.run import Entry

LABELS = ("truth", "label", "expected")


class Column(NamedTuple):
    """A column of promptfoo's own table."""

    index_: int
    provider: str
    label: str
    prompt: str


@dataclass
class Survey:
    """A first pass: what the file says after its results, and how its tests can be named."""

    about: dict[str, Any]
    columns: list[Column]
    id_variable: str | None
    twins: set[str]  # variables that several different tests share
    metrics: set[str]

    @property
    def started(self) -> str:
        return str(self.about.get("timestamp") or "")


def column_of(result: Result) -> Column:
    provider, prompt = result.provider, result.prompt
    label = provider.label or provider.id or "unnamed provider"
    template = prompt.label or prompt.display or ""
    return Column(result.prompt_idx or 0, provider.id or "", label, template)


def survey_of(path: Path) -> Survey:
    about: dict[str, Any] = {}
    columns, twins = set(), set()
    metrics: set[str] = set()
    tests: dict[str, str] = {}
    ids: dict[str, dict[str | None, str]] | None = None
    for _, result in results(path, about):
        variables = result.variables
        columns.add(column_of(result))
        metrics.update(result.named_scores or ())
        digest = content.digest(variables)
        if tests.setdefault(digest, test := _test_digest(result)) != test:
            twins.add(digest)
        if ids is None:
            ids = {name: {} for name in variables if names.names_an_id(name)}
        for name, seen in list(ids.items()):
            value = as_text(variables.get(name))
            if not value or seen.setdefault(value, digest) != digest:
                del ids[name]
    return Survey(about, sorted(columns), next(iter(ids or ()), None), twins, metrics)


def _test_digest(result: Result) -> str:
    return content.digest([result.test_case.description, result.test_case.asserts])[:6]


def item_of(result: Result, survey: Survey) -> Entry:
    """The item alone. It is named by its variables, since testIdx changes with each repeat."""
    variables, test = result.variables, result.test_case
    digest = content.digest(variables)
    if survey.id_variable:
        item = as_text(variables[survey.id_variable]) or ""
    else:
        pairs = ", ".join(f"{name}={as_text(value)}" for name, value in variables.items())
        item = content.shortened(pairs, 60) or "test"
    return Entry(
        item=f"{item} ({_test_digest(result)})" if digest in survey.twins else item,
        score=None,
        fields={"description": test.description, **(test.metadata or {}), **variables},
        item_hash=digest,
        question=content.question(variables),
        label=next((as_text(variables[name]) for name in LABELS if name in variables), None),
    )

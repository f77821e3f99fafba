"""promptfoo's output. A seat is a provider with a prompt or, with --judges, a model grader."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from bothwrong.errors import InputError, Notice
from bothwrong.outcomes import Evidence
from bothwrong.readers import names
from bothwrong.readers.formats.json_text import as_text
from bothwrong.readers.logs import content, decoding
from bothwrong.readers.logs.promptfoo_files import (
    Counts,
    Grading,
    PromptSummary,
    Response,
    Result,
    results,
)
from bothwrong.readers.logs.run import Collector, Entry, Headline, Run, flattened
from bothwrong.readers.options import ReadOptions
from bothwrong.readers.part import EmptyLogError
from bothwrong.readers.tables.cells import TRUTHS, spelling
from bothwrong.readers.wording import listed, quoted

_PLUMBING = (
    *("maxRetries", "timeout", "timeoutMs", "delay", "apiKeyEnvar", "basePath", "seed"),
    *("cost", "inputCost", "outputCost"),
)
_LABELS = ("truth", "label", "expected")
_JUDGED = {**TRUTHS, "pass": "clean", "good": "clean", "fail": "defect", "bad": "defect"}


class _Column(NamedTuple):
    """A column of promptfoo's own table."""

    index_: int
    provider: str
    label: str
    prompt: str


@dataclass
class _Survey:
    """A first pass: what the file says after its results, and how its tests can be named."""

    about: dict[str, Any]
    columns: list[_Column]
    id_variable: str | None
    twins: set[str]  # variables that several different tests share
    metrics: set[str]

    @property
    def started(self) -> str:
        return str(self.about.get("timestamp") or "")


def read(paths: Sequence[Path], options: ReadOptions) -> Iterator[Run]:
    (path,) = paths
    survey = _survey(path)
    if not survey.columns:
        raise EmptyLogError("empty-log", f"{path} is promptfoo output with no results.")
    yield from (_judges if options.get("judges") else _providers)(path, survey, options)


def evidence(path: Path, keys: Collection[str]) -> Iterator[tuple[str, Evidence]]:
    for key, result in results(path, {}):
        asked = as_text(result.prompt.raw) or content.spelled_out(result.variables)
        if key in keys:
            yield key, Evidence(asked, result.output or as_text(result.error))
        for at, check in enumerate(_graders(result)):
            if f"{key}/{at}" in keys:
                yield f"{key}/{at}", Evidence(result.output, as_text(check.reason))


def _column(result: Result) -> _Column:
    provider, prompt = result.provider, result.prompt
    label = provider.label or provider.id or "unnamed provider"
    template = prompt.label or prompt.display or ""
    return _Column(result.prompt_idx or 0, provider.id or "", label, template)


def _survey(path: Path) -> _Survey:
    about: dict[str, Any] = {}
    columns, twins = set(), set()
    metrics: set[str] = set()
    tests: dict[str, str] = {}
    ids: dict[str, dict[str | None, str]] | None = None
    for _, result in results(path, about):
        variables = result.variables
        columns.add(_column(result))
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
    return _Survey(about, sorted(columns), next(iter(ids or ()), None), twins, metrics)


def _test_digest(result: Result) -> str:
    return content.digest([result.test_case.description, result.test_case.asserts])[:6]


def _entry(result: Result, survey: _Survey) -> Entry:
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
        label=next((as_text(variables[name]) for name in _LABELS if name in variables), None),
    )


def _providers(path: Path, survey: _Survey, options: ReadOptions) -> Iterator[Run]:
    runs = {column: _provider_run(path, column, survey) for column in survey.columns}
    collectors = {column: Collector(options) for column in survey.columns}
    metric = options.get("score") if options.get("score") in survey.metrics else None
    asked: set[tuple[_Column, str, int]] = set()
    unchecked = 0
    for key, result in results(path, {}):
        column, entry = _column(result), _entry(result, survey)
        entry.repeat, entry.key, entry.uid = (result.repeat_index or 0) + 1, key, result.id
        while (column, entry.item, entry.repeat) in asked:  # earlier releases do not number them
            entry.repeat += 1
        asked.add((column, entry.item, entry.repeat))
        _add_answer(entry, result, metric)
        _add_cost(entry, result, runs[column])
        unchecked += entry.failure == "not-scored"
        collectors[column].add(entry)
    for at, (column, run) in enumerate(runs.items()):
        run.offered |= survey.metrics
        if metric:
            run.score, run.one_of_several = metric, True
            run.headline, run.found = None, {"score"}
        if unchecked and not at:
            message = f"{path}: {unchecked:,} results have no assertion. promptfoo passes them, "
            run.warnings.append(Notice("no-assertions", message + "but nothing was measured."))
        yield collectors[column].finish(run)


def _provider_run(path: Path, column: _Column, survey: _Survey) -> Run:
    own = _prompt_summary(path, column, survey)
    twins = [other for other in survey.columns if other[1:] == column[1:]]
    configs = _configs(survey, column)
    config = configs[twins.index(column)] if len(configs) == len(twins) else None
    settings = {"prompt": column.prompt, "provider": column.provider}
    settings |= flattened({"template": own and own.raw, **(config or {})}, _PLUMBING)
    if len(twins) > 1 and config is None:
        settings["column"] = str(twins.index(column) + 1)
    counts = own.metrics if own and own.metrics else Counts()
    total = counts.test_pass_count + counts.test_fail_count + counts.test_error_count
    headline = Headline(counts.test_pass_count / total, total) if total else None
    run = Run(path, "promptfoo", column.label, "", settings, started=survey.started)
    run.settings_known, run.headline = config is not None and bool(own), headline
    return run


def _prompt_summary(path: Path, column: _Column, survey: _Survey) -> PromptSummary | None:
    given = survey.about.get("prompts") or _mapping(survey.about.get("table.head")).get("prompts")
    every = decoding.convert(given or [], list[PromptSummary], str(path))
    own = every[column.index_] if 0 <= column.index_ < len(every) else None
    return own if own and (own.provider, own.label) == (column.label, column.prompt) else None


def _configs(survey: _Survey, column: _Column) -> list[dict[str, Any]]:
    """The configuration of each provider that goes by the column's name."""
    providers = survey.about.get("config.providers") or survey.about.get("config.targets") or []
    configs = []
    for provider in providers if isinstance(providers, list) else [providers]:
        if isinstance(provider, dict) and "id" not in provider and len(provider) == 1:
            ((id_, rest),) = provider.items()
            provider = {"id": id_, **(rest if isinstance(rest, dict) else {})}
        provider = provider if isinstance(provider, dict) else {"id": provider}
        given = str(provider.get("label") or provider.get("id"))
        if column.label in (given, given.replace(":chat:", ":")):
            configs.append(_mapping(provider.get("config")))
    return configs


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _add_answer(entry: Entry, result: Result, metric: str | None) -> None:
    response, grading = result.response or Response(), result.grading_result or Grading()
    checks = grading.checks() or [grading]
    if metric:
        checks = [c for c in checks if (c.assertion or {}).get("metric") == metric] or checks
    entry.score = (result.named_scores or {}).get(metric) if metric else result.success
    entry.reply = result.output
    entry.cut = response.finish_reason in ("length", "max_tokens")
    # Another assertion that failed settles it, unless the test passes on a weighted score.
    settled = any(check.passed is False and not check.grader_failed for check in checks)
    if result.is_outage:
        timed_out = "timed out" in str(result.error)[:200]
        entry.failure = "timeout" if timed_out else "provider-error"
    elif grading.reason == "No assertions" and not grading.component_results:
        entry.failure = "not-scored"
    elif any(check.grader_failed for check in checks) and (
        result.test_case.threshold or not settled
    ):
        entry.failure = None if result.success and not metric else "grader-error"
    elif response.is_refusal or response.finish_reason == "content_filter":
        entry.excuse = "refusal"
    elif not (entry.reply or "").strip():
        entry.excuse = "no-answer"


def _add_cost(entry: Entry, result: Result, run: Run) -> None:
    if result.is_outage or (response := result.response) is None:
        return
    usage = response.token_usage
    entry.cached = bool(response.cached or (usage and usage.replayed))
    entry.latency = None if result.latency_ms is None else result.latency_ms / 1000
    entry.served_model = as_text((response.metadata or {}).get("model"))
    entry.cost = result.cost or response.cost or None  # promptfoo writes 0 for an unknown price
    elsewhere = any(name in run.settings for name in ("apiBaseUrl", "apiHost"))
    if entry.cost is None and usage and not (entry.cached or elsewhere):
        entry.cost, entry.cost_estimated = usage.price(_column(result).provider, run.started), True


def _graders(result: Result) -> list[Grading]:
    checks = result.grading_result.checks() if result.grading_result else []
    return [check for check in checks if check.by_model]


def _judges(path: Path, survey: _Survey, options: ReadOptions) -> Iterator[Run]:
    stated = options.get("columns", {})
    plain: ReadOptions = {"columns": {role: stated[role] for role in stated if role != "truth"}}
    collectors: dict[tuple[str, str, str], Collector] = defaultdict(lambda: Collector(plain))
    asked: Counter[tuple[tuple[str, str, str], str]] = Counter()
    ungraded = 0
    for key, result in results(path, {}):
        checks, item = _graders(result), _entry(result, survey)
        ungraded += not checks
        if len(survey.columns) > 1:  # each provider's output is a thing of its own to judge
            item.fields = {"cluster": item.item, **item.fields}
            item.item += f" / {_column(result).label} {survey.columns.index(_column(result)) + 1}"
        truth = _truth(path, item, stated.get("truth")) if checks else None
        for at, (seat, check) in enumerate(zip(_judge_seats(result), checks, strict=True)):
            asked[seat, item.item] += 1
            entry = replace(item, repeat=asked[seat, item.item], key=f"{key}/{at}")
            entry.uid = result.id and entry.key
            collectors[seat].add(_judged(entry, check, truth, seat[1], survey))
    if not collectors:
        message = f"{path} holds no model-graded assertion, so --judges finds no seats in it."
        raise EmptyLogError("empty-log", message)
    for at, ((name, provider, rubric), collector) in enumerate(collectors.items()):
        run = Run(path, "promptfoo", name, "", {"provider": provider, "rubric": rubric})
        run.started, run.found = survey.started, {"judges", "truth"}
        run.left_out["result{s} that no model graded"] += 0 if at else ungraded
        yield collector.finish(run)


def _grader(check: Grading, default: Any = None) -> dict[str, Any]:
    provider = (check.assertion or {}).get("provider") or default or "default grader"
    provider = provider.get("text", provider) if isinstance(provider, dict) else provider
    return provider if isinstance(provider, dict) else {"id": provider}


def _judge_seats(result: Result) -> list[tuple[str, str, str]]:
    """Name, provider and rubric. Rubrics vary by test, so they count only between twins."""
    seats = []
    for check in _graders(result):
        grader = _grader(check, (result.test_case.options or {}).get("provider"))
        assertion, provider = check.assertion or {}, str(grader.get("id") or "default grader")
        metric = as_text(assertion.get("metric")) or ""
        name = grader.get("label") or ("{{" not in metric and metric) or provider
        seats.append((str(name), provider, as_text(assertion.get("value")) or ""))
    twins = Counter(seat[:2] for seat in seats)
    return [(name, by, rubric if twins[name, by] > 1 else "") for name, by, rubric in seats]


def _truth(path: Path, item: Entry, stated: str | None) -> str | None:
    name = stated or next((name for name in _LABELS if name in item.fields), "truth")
    value = as_text(item.fields.get(name.removeprefix("vars.").removeprefix("metadata.")))
    if value is None or (value.strip() and spelling(value) not in _JUDGED):
        raise InputError(
            "judges-need-truth",
            f"{path}, item {quoted(item.item)}: the variable {quoted(name)} is "
            f"{'missing' if value is None else quoted(value)}. With --judges, it must say defect "
            f"or clean (or fail or pass). The test has {listed(item.fields)}: to use one of "
            "those, give --column truth=NAME.",
        )
    return _JUDGED.get(spelling(value))


def _judged(entry: Entry, check: Grading, truth: str | None, by: str, survey: _Survey) -> Entry:
    entry.fields, entry.label = {**entry.fields, "truth": truth}, truth
    if check.grader_failed or check.passed is None:
        entry.failure = "grader-error"
        return entry
    entry.answer = "clean" if check.passed else "defect"
    entry.score, entry.failure = entry.answer == truth, None if truth else "no-label"
    entry.reply = as_text(check.reason)
    if usage := check.tokens_used:
        entry.cached, entry.cost_estimated = usage.replayed, True
        if not {"apiBaseUrl", "apiHost"} & _mapping(_grader(check).get("config")).keys():
            entry.cost = usage.price(by, survey.started)
    return entry

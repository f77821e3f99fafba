"""The parts of promptfoo's output that bothwrong reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from bothwrong.readers.formats import detect, json_text
from bothwrong.readers.logs import content, decoding, prices

# `promptfoo eval -o` nests the summary that the library's evaluate() returns.
_RESULTS = [("results", "results"), ("results",), ()]
_UNREAD = [("results", "table", "body"), ("table", "body"), ("config", "tests")]
_MODEL_GRADED = {
    *("llm-rubric", "agent-rubric", "search-rubric", "g-eval", "factuality", "answer-relevance"),
    *("model-graded-closedqa", "model-graded-factuality", "conversation-relevance", "moderation"),
    *("context-faithfulness", "context-recall", "context-relevance", "trajectory:goal-success"),
}
# Before releases marked a grader's failure, only its words showed it.
_GRADER_FAILED = ("API error", "API call error", "Could not extract JSON", "No output")


class TokenUsage(Struct):
    prompt: int | None = None
    completion: int | None = None
    cached: int | None = None
    total: int | None = None

    @property
    def replayed(self) -> bool:
        return bool(self.cached) and self.cached == self.total

    def price(self, provider_id: str, when: str | None) -> float | None:
        provider, _, model = provider_id.partition(":")
        for route in ("chat:", "messages:", "responses:", "completion:"):
            model = model.removeprefix(route)
        inputs, outputs = self.prompt or 0, self.completion or 0
        # Some providers count reasoning in the total only.
        tokens = prices.Tokens(inputs, max(outputs, (self.total or 0) - inputs))
        if self.cached and self.cached <= inputs:
            tokens = tokens._replace(cache_read=self.cached)
        return prices.estimate(provider, model, tokens, when)


class Grading(Struct, rename="camel"):
    passed: bool | None = field(name="pass", default=None)
    reason: Any = None
    assertion: dict[str, Any] | None = None
    component_results: "list[Grading | None] | None" = None
    metadata: dict[str, Any] | None = None
    tokens_used: TokenUsage | None = None

    def checks(self) -> list["Grading"]:
        """The single assertions. Those of a set stand both within it and beside it."""
        parts = [part for part in self.component_results or () if part]
        singles = [part for part in parts if not part.component_results]
        nested = [check for part in parts if part.component_results for check in part.checks()]
        return singles + [check for check in nested if check not in singles]

    @property
    def by_model(self) -> bool:
        return str((self.assertion or {}).get("type")).removeprefix("not-") in _MODEL_GRADED

    @property
    def grader_failed(self) -> bool:
        if (self.metadata or {}).get("graderError"):
            return True
        return self.by_model and not self.passed and str(self.reason).startswith(_GRADER_FAILED)


class Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    cost: float | None = None
    finish_reason: str | None = None
    is_refusal: bool | None = None
    token_usage: TokenUsage | None = None
    metadata: dict[str, Any] | None = None


class Provider(Struct):
    id: str | None = None
    label: str | None = None


class Prompt(Struct):
    raw: Any = None
    label: str | None = None
    display: str | None = None  # the label's first name


class Counts(Struct, rename="camel"):
    test_pass_count: int = 0
    test_fail_count: int = 0
    test_error_count: int = 0


class PromptSummary(Prompt):
    provider: Any = None
    metrics: Counts | None = None


class TestCase(Struct):
    vars: dict[str, Any] | None = None
    description: str | None = None
    asserts: Any = field(name="assert", default=None)
    threshold: float | None = None
    metadata: dict[str, Any] | None = None
    options: dict[str, Any] | None = None


class Result(Struct, rename="camel"):
    success: bool
    id: str | None = None
    provider: Provider = field(default_factory=Provider)
    prompt: Prompt = field(default_factory=Prompt)
    prompt_idx: int | None = None
    repeat_index: int | None = None
    vars: dict[str, Any] | None = None
    test_case: TestCase = field(default_factory=TestCase)
    response: Response | None = None
    error: Any = None
    failure_reason: int | None = None
    grading_result: Grading | None = None
    named_scores: dict[str, Any] | None = None
    cost: float | None = None
    latency_ms: float | None = None

    @property
    def variables(self) -> dict[str, Any]:
        """The test's own, without those that promptfoo adds as it runs."""
        every = self.vars or self.test_case.vars or {}
        added = ("__", "_conversation", "sessionId")
        return {name: every[name] for name in sorted(every) if not name.startswith(added)}

    @property
    def output(self) -> str | None:
        return json_text.as_text(self.response.output) if self.response else None

    @property
    def is_outage(self) -> bool:
        """`error` also holds the reason for a plain wrong answer."""
        if self.failure_reason is not None and self.failure_reason != 0:
            return self.failure_reason == 2
        # Early releases saved no grading, and give a wrong answer only an error.
        answered = self.response and not self.response.error and self.output
        return bool(not self.success and self.error and not (self.grading_result or answered))

    def key(self, number: int) -> str:
        """Not a position alone: the next run often writes over the file."""
        return self.id or f"{number}-{content.digest([self.variables, self.output])}"


def results(path: Path, about: dict[str, Any]) -> Iterator[tuple[str, Result]]:
    """Each result with its key. `about` holds the rest of the file, once they have all come."""
    if detect.kind_of(path, str(path)) == "json-lines":
        values = json_text.lines(path, str(path))
    else:
        values = enumerate(_listed(path, about), 1)
    for number, value in values:
        result = decoding.convert(value, Result, f"{path}, result {number}")
        yield result.key(number), result


def _listed(path: Path, about: dict[str, Any]) -> Iterator[Any]:
    for keys, value in decoding.walk(path, [*_RESULTS, *_UNREAD]):
        if keys in _RESULTS:
            yield value
        elif keys not in _UNREAD:
            about[".".join(keys).removeprefix("results.")] = value


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}

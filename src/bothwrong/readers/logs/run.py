"""A run: one model, set up one way, on one task. Readers fill it an entry at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from bothwrong.errors import InputError, Notice
from bothwrong.readers import limits, names
from bothwrong.readers.formats.json_table import text_series
from bothwrong.readers.formats.json_text import as_text
from bothwrong.readers.logs import content, pointers
from bothwrong.readers.options import ReadOptions
from bothwrong.readers.tables import cells, numbers, results
from bothwrong.readers.wording import quoted

_BATCH = 5_000
_FROM_FIELDS = ("item", "class", "cluster", "truth", "cost", "latency", "item_hash")
_TEXTS = (
    *("item", "score", "failure", "excuse", "answer", "label"),
    *("served_model", "measured_at", "item_hash", "key"),
)
_OTHERS = {
    "repeat": pl.Int64,
    "cut": pl.Boolean,
    "cached": pl.Boolean,
    "cost": pl.Float64,
    "cost_estimated": pl.Boolean,
    "latency": pl.Float64,
    "gist": pl.Int64,
    "said": pl.Int64,
    "uid": pl.Int64,
}


@dataclass(slots=True)
class Entry:
    """One answer, as a log has it."""

    item: str
    score: Any  # as the tool scored it: a number, a truth value, a word, or None
    fields: Mapping[str, Any] = field(default_factory=dict)  # what --column can reach
    repeat: int = 1
    failure: str | None = None  # why it is unmeasured, whatever its score
    excuse: str | None = None  # why it is unmeasured, if it is scored wrong
    cut: bool = False  # the reply ran into the token limit
    cached: bool = False
    item_hash: str | None = None
    question: str | None = None
    label: str | None = None  # the expected answer
    reply: str | None = None
    answer: str | None = None
    cost: float | None = None
    cost_estimated: bool = False
    latency: float | None = None
    served_model: str | None = None
    measured_at: str | None = None
    key: str | None = None  # by which the tool's `evidence` finds it again
    uid: str | None = None  # the same in every copy of this very answer


@dataclass(frozen=True)
class Headline:
    """What the log says of itself."""

    mean: float | None
    rows: int | None = None
    slack: float = 1e-4
    by_item: bool = False  # the tool averages each item's repeats first


@dataclass(eq=False)
class Run:
    path: Path
    tool: str  # as in a pointer
    model: str
    task: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # all that may change an answer
    settings_known: bool = True  # False where the log leaves some of them out
    started: str = ""
    lineage: str | None = None  # runs that share it are tries at the same work
    score: str | None = None
    one_of_several: bool = False  # the log has other scores too
    headline: Headline | None = None
    verifiable: bool = False
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    left_out: Counter[str] = field(default_factory=Counter)  # noun phrases, with {s} for plurals
    warnings: list[Notice] = field(default_factory=list)
    found: set[str] = field(default_factory=set)  # the user's options that applied
    offered: set[str] = field(default_factory=set)  # the names that such options could give


class Collector:
    """Packs entries into columns as they come, so that no reply is kept."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        stated = options.get("columns", {})
        self._stated = {role: stated[role] for role in _FROM_FIELDS if role in stated}
        self._usual: dict[str, str] | None = None
        self._offered: set[str] = set()
        self._held: list[tuple[Any, ...]] = []
        self._batches: list[pl.DataFrame] = []

    def add(self, entry: Entry) -> None:
        if self._usual is None:
            self._usual = _usual_fields(entry.fields) | self._stated
            self._offered = set(entry.fields)
        answer = entry.answer if entry.answer and len(entry.answer) <= 200 else None
        label = entry.label if entry.label and len(entry.label) <= 20 else None
        self._held.append(
            (
                *(entry.item, as_text(entry.score), entry.failure, entry.excuse, answer, label),
                *(entry.served_model, entry.measured_at, entry.item_hash),
                entry.key and pointers.escaped(entry.key),
                *(entry.repeat, entry.cut, entry.cached, _amount(entry.cost)),
                *(entry.cost_estimated, _amount(entry.latency)),
                _gist(entry.question) if entry.question else None,
                None if entry.reply is None else hash(entry.reply),
                None if entry.uid is None else hash(entry.uid),
                *(_field(entry.fields, name) for name in self._usual.values()),
            )
        )
        if len(self._held) >= _BATCH:
            self._pack()

    def _pack(self) -> None:
        if not self._held:
            return
        titles = (*_TEXTS, *_OTHERS, *(f"field {role}" for role in self._usual or ()))
        columns = (
            pl.Series(title, values, _OTHERS[title])
            if title in _OTHERS
            else text_series(title, values)
            for title, values in zip(titles, zip(*self._held, strict=True), strict=True)
        )
        self._batches.append(pl.DataFrame(columns))
        self._held = []
        limits.check_count("A log", len(self._batches) * _BATCH, limits.ROWS, "rows")

    def is_empty(self) -> bool:
        return not (self._held or self._batches)

    def finish(self, run: Run) -> Run:
        self._pack()
        rows = pl.concat(self._batches)
        self._batches = []
        run.offered |= self._offered
        run.warnings += _against_headline(run, rows)
        try:
            rows = self._with_fields(_scored(rows, run, self._options), run)
        except cells.CellError as error:
            where = f"{run.path}, item {quoted(rows['item'][error.index])}"
            what = f"{quoted(error.value)} in {quoted(error.column)}"
            raise InputError(error.code, f"{where}: {what} {error.problem}") from None
        live = ~pl.col("cached")
        run.rows = rows.with_columns(
            pl.when(live).then(pl.col("cost", "latency")),
            cost_estimated=pl.when(live & pl.col("cost").is_not_null()).then("cost_estimated"),
            measured_at=cells.dates(rows["measured_at"].fill_null(run.started)),
            verifiable=pl.lit(run.verifiable or None, pl.Boolean),
        ).drop("score", "failure", "excuse", "label", "cut", "^field .*$")
        return run

    def _with_fields(self, rows: pl.DataFrame, run: Run) -> pl.DataFrame:
        if "truth" not in self._stated and (truth := _truth_of(rows)) is not None:
            rows = rows.with_columns(truth=truth)
        for role, name in (self._usual or {}).items():
            values = rows[f"field {role}"].alias(name)
            if role not in self._stated:
                rows = rows if role == "truth" else rows.with_columns(values.alias(role))
            elif not name:
                rows = rows if role == "item" else rows.with_columns(_read(role, values))
            elif values.count():
                run.found.add(role)
                if role == "item":  # a sample that never ran has no fields
                    values = values.fill_null(rows["item"])
                if role == "cost":
                    rows = rows.with_columns(cost_estimated=False)
                rows = rows.with_columns(_read(role, values))
        return rows


def _read(role: str, values: pl.Series) -> pl.Series:
    if role == "truth":
        return cells.truths(values).alias(role)
    if role in ("cost", "latency"):
        return numbers.amount_of(role, values).alias(role)
    return values.str.strip_chars().replace("", None).alias(role)


def _usual_fields(fields: Mapping[str, Any]) -> dict[str, str]:
    found = {role: names.usual(role, list(fields), "") for role in ("class", "cluster", "truth")}
    return {role: name for role, name in found.items() if name}


def _field(fields: Mapping[str, Any], name: str) -> str | None:
    """By name, by a dotted path, or several joined with +."""
    if name in fields or not name:
        return as_text(fields.get(name)) if name else None
    if "+" in name:
        pieces = [_field(fields, piece) for piece in name.split("+")]
        return None if None in pieces else "/".join(filter(None, pieces))
    head, _, rest = name.partition(".")
    inner = fields.get(head, fields if head in ("metadata", "vars", "doc") else None)
    return _field(inner, rest) if rest and isinstance(inner, Mapping) else None


def _amount(value: float | None) -> float | None:
    return float(value) if value is not None and 0 <= value < float("inf") else None


def _gist(question: str) -> int:
    """Equal for one question in two tools' logs, which may differ in white space."""
    return hash(" ".join(question.split()) if len(question) < 2000 else question.strip())


def _truth_of(rows: pl.DataFrame) -> pl.Series | None:
    """Where every expected answer is "defect" or "clean", the seats are critics."""
    for column in ("field truth", "label"):
        if column in rows.columns and rows[column].count():
            try:
                return cells.truths(rows[column])
            except cells.CellError:
                continue
    return None


def _scored(rows: pl.DataFrame, run: Run, options: ReadOptions) -> pl.DataFrame:
    failed = rows["failure"].is_not_null()
    scores = rows["score"].set(failed, None).alias(run.score or "score")
    read = results.read_column(scores, options)
    rows = rows.with_columns(result=read["result"], pass_rate=read.get("pass_rate"))
    right = (pl.col("result") == "right") | (pl.col("pass_rate") > 0)
    wrong = ~right.fill_null(False) & pl.col("result").ne_missing("unmeasured")
    # Where right answers are cut too, the limit is how the task asks for one word.
    cut_short = pl.col("cut") & (pl.col("cut").filter(right).mean() < 0.5).fill_null(False)
    reason = pl.coalesce(
        "failure",
        pl.when(wrong & (cut_short | (pl.col("cut") & pl.col("excuse").is_not_null()))).then(
            pl.lit("truncated")
        ),
        pl.when(wrong).then("excuse"),
        pl.when(pl.col("result") == "unmeasured").then(pl.lit("not-scored")),
    )
    lost = pl.col("reason").is_not_null()
    return rows.with_columns(reason=reason, pass_rate=pl.col("pass_rate").cast(float)).with_columns(
        result=pl.when(lost).then(pl.lit("unmeasured", read["result"].dtype)).otherwise("result"),
        pass_rate=pl.when(~lost).then("pass_rate"),
        excused=lost & (_as_number("score") == 0).fill_null(False),
    )


def _as_number(column: str) -> pl.Expr:
    words = {word: "1" if is_ == "right" else "0" for word, is_ in results.WORDS.items()}
    words = {word: n for word, n in words.items() if results.WORDS[word] != "unmeasured"}
    text = pl.col(column).str.to_lowercase().replace(words)
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def _against_headline(run: Run, rows: pl.DataFrame) -> Iterator[Notice]:
    """Adds up the scores as the tool does, before any of them is set aside as unmeasured."""
    if (headline := run.headline) is None:
        return
    scores = rows.select("item", score=_as_number("score")).drop_nulls()
    means = scores.group_by("item").mean() if headline.by_item else scores
    mean = means.select(pl.col("score").mean()).item()
    short = headline.rows is not None and headline.rows > rows.height
    if mean is None or headline.mean is None:
        return
    if short or abs(mean - headline.mean) > headline.slack:
        of = f" on {headline.rows:,} items" if short else ""
        yield Notice(
            "headline-mismatch",
            f"{run.model}{f' on {run.task}' if run.task else ''}: the headline in {run.path} says "
            f"{headline.mean:.1%}{of}, but its items say {scores['score'].sum():,.6g} of "
            f"{scores.height:,} ({mean:.1%}). Items may be missing or of another run, and a seat "
            "with wrong items can look like an ideal second model. Check the log.",
        )


def flattened(settings: Mapping[str, Any], skip: Sequence[str] = ()) -> dict[str, Any]:
    """The settings that are set, without those that cannot change an answer or are secret."""
    secret = ("apikey", "token", "authtoken", "accesstoken", "password", "secret", "headers")
    return {
        name: value
        for name, value in settings.items()
        if value not in (None, {}, [], "")
        and name not in skip
        and not names.fold(name).endswith(secret)
    }


def setting_text(value: Any) -> str:
    """Short and plain values are shown. Others, which may hold a password, are only told apart."""
    text = "default" if value is None else as_text(value) or ""
    if isinstance(value, dict) or "://" in text:
        return content.digest(value)[:6]
    return content.shortened(text, 32)

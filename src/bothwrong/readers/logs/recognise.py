"""Tells from a file's first bytes which tool wrote it."""

import codecs
import glob
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from bothwrong.readers.formats.detect import Kind
from bothwrong.readers.part import EmptyLogError

HELM_FILES = (
    *("run_spec.json", "scenario.json", "scenario_state.json", "stats.json", "instances.json"),
    *("per_instance_stats.json", "display_predictions.json", "display_requests.json"),
)
LM_EVAL_RESULTS = "lm-eval results"
_HEADS = (32_768, 2_000_000)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_SWEBENCH_ID = re.compile(r"[\w.-]+__[\w.-]+-\d+")


def tool_of(path: Path, kind: Kind) -> str | None:
    if kind == "zip":
        with zipfile.ZipFile(path) as archive:
            ours = {"header.json", "_journal/start.json"} & set(archive.namelist())
        return "inspect" if ours else None
    spec = path.with_name(HELM_FILES[0])
    of_a_run = path.name in HELM_FILES and spec.is_file()
    if of_a_run and _has(_peek(spec, _HEADS[-1], lines=False), "adapter_spec"):
        return "helm"
    for size in _HEADS:
        top = _peek(path, size, lines=kind == "json-lines")
        first = top[0] if isinstance(top, list) and top else top
        if isinstance(first, dict):
            found = (tool for tool, fits in _SIGNS.items() if fits(first))
            if tool := next(found, None):
                return tool
        if path.stat().st_size <= size or (isinstance(top, list) and len(top) > 1):
            break
    return None


def _peek(path: Path, size: int, *, lines: bool) -> Any:
    with path.open("rb") as file:
        head = file.read(size).removeprefix(codecs.BOM_UTF8).lstrip()
    head = _SURROGATE.sub(rb"\\u00", head.partition(b"\n")[0] if lines else head)
    try:
        return from_json(head.decode(errors="ignore"), allow_partial=True)
    except ValueError:
        return None


def _has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def _is_promptfoo(top: dict[str, Any]) -> bool:
    results = top.get("results")
    if _has(results, "version", "results") or _has(results, "version", "prompts"):
        return True
    first = results[0] if isinstance(results, list) and results else top
    if isinstance(first, dict) and first.keys() & {"gradingResult", "promptIdx", "namedScores"}:
        return isinstance(first.get("provider", {}), dict)
    return _has(top, "evalId", "results") or _has(
        top.get("config"), "providers", "prompts", "tests"
    )


def _is_swebench(top: dict[str, Any]) -> bool:
    if top.keys() & {"leaderboards", "resolved_ids"}:
        return True
    if _has(top, "total_instances", "submitted_instances") or _has(top, "no_generation"):
        return True
    if _has(top, "name") and isinstance(entries := top.get("results"), list) and entries:
        return _has(entries[0], "folder")
    instance, detail = next(iter(top.items()), ("", None))
    return bool(_SWEBENCH_ID.fullmatch(instance)) and (
        _has(detail, "resolved") or _has(detail, "patch_exists")
    )


_SIGNS: Mapping[str, Callable[[dict[str, Any]], bool]] = {
    "inspect": lambda top: _has(top.get("eval"), "task") or _has(top.get("eval"), "dataset"),
    "helm": lambda top: "request_states" in top or _has(top, "instance_id", "train_trial_index"),
    "lm-eval": lambda top: _has(top, "doc_id", "doc", "resps") or _has(top, "doc_id", "arguments"),
    LM_EVAL_RESULTS: lambda top: (
        isinstance(top.get("results"), dict)
        and bool(top.keys() & {"configs", "group_subtasks", "n-shot", "versions"})
    ),
    "promptfoo": _is_promptfoo,
    "swebench": _is_swebench,
}


def logs_of(tool: str, path: Path, *, alone: bool) -> Iterator[tuple[str, Path, Path]]:
    """The logs that a file stands for: tool, what one run's files have in common, and log.

    In a folder, a file that only accompanies a log stands for none: the log itself is there.
    """
    if tool == "helm":
        if not (spec := path.with_name(HELM_FILES[0])).is_file():
            raise EmptyLogError("empty-log", f"{path} is HELM's, but {spec.name} is not beside it.")
        if alone or path == spec:
            yield tool, spec, spec
    elif tool == LM_EVAL_RESULTS:
        samples = _samples_beside(path)
        yield from (("lm-eval", file, file) for file in samples if alone)
    elif tool == "swebench" and is_instance_report(path):
        yield tool, path.parent.parent, path
    else:
        yield tool, path, path


def _samples_beside(results: Path) -> list[Path]:
    stamp = results.stem.rpartition("_")[2]
    pattern = f"samples_*_{glob.escape(stamp)}.json*" if "_" in results.stem else "*.jsonl"
    if samples := sorted(results.parent.glob(pattern)):
        return samples
    raise EmptyLogError(
        "empty-log",
        f"{results} holds lm-evaluation-harness's totals, and no samples file is beside it. "
        "Run the harness with --log_samples.",
    )


def is_instance_report(path: Path) -> bool:
    """SWE-bench's harness writes one in a folder for each instance."""
    return path.name == "report.json" and bool(_SWEBENCH_ID.fullmatch(path.parent.name))

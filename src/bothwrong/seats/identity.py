"""What makes a seat the same seat: all that changes its replies, and nothing else."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bothwrong.seats.sources import code_files, command_line, query_text, schema_document
from bothwrong.seats.spec import SeatSpec

_LARGEST_SOURCE = 16 * 2**20


@dataclass(frozen=True)
class Fingerprint:
    """Digests by part: `model` or `code`, `settings`, and `prompt` where there is one."""

    parts: Mapping[str, str]

    @property
    def digest(self) -> str:
        return digest(dict(self.parts))

    def changed_since(self, earlier: "Fingerprint") -> list[str]:
        names = sorted({*self.parts, *earlier.parts})
        return [name for name in names if self.parts.get(name) != earlier.parts.get(name)]


def digest(value: Any, length: int = 16) -> str:
    """The same for equal JSON values. Stores and lock files depend on it never changing."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()[:length]


def fingerprint(spec: SeatSpec, prompt: str | None = None) -> Fingerprint:
    """Needs only the checkout. `prompt` is the text of the seat's template."""
    parts = {"settings": digest(_settings(spec))}
    if spec.kind == "model":
        parts["model"] = digest([spec.model, (spec.base_url or "").rstrip("/")])
    else:
        files = [_file_digest(path) for path in code_files(spec)]
        parts["code"] = digest([spec.kind, _program(spec), files])
    if prompt is not None and spec.reads_prompt:
        parts["prompt"] = digest(prompt.replace("\r\n", "\n").strip())
    return Fingerprint(parts)


def _settings(spec: SeatSpec) -> dict[str, Any]:
    stated = {
        "temperature": spec.temperature,
        "top_p": spec.top_p,
        "max_tokens": spec.output_limit if spec.kind == "model" else None,
        "seed": spec.seed_for(1),
        "settings": spec.settings or None,
        "fields": sorted(spec.fields or ()) or None,
    }
    return {name: value for name, value in stated.items() if value is not None}


def _program(spec: SeatSpec) -> Any:
    match spec.kind:
        case "command":
            return command_line(spec)
        case "sql":
            return [spec.engine or "sqlite", query_text(spec)]
        case "schema":
            return schema_document(spec)
    return spec.function


def _file_digest(path: Path) -> str:
    if path.stat().st_size <= _LARGEST_SOURCE:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Findings as JSON values."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from typing import Any

from bothwrong.analysis.findings import Estimate


def plain(finding: Any) -> Any:
    """An estimate has its limits or its reason, and never both."""
    if isinstance(finding, Estimate):
        if finding.value is None:
            return {"value": None, "reason": finding.reason}
        return {"value": finding.value, "low": finding.low, "high": finding.high}
    if is_dataclass(finding):
        return {name: plain(value) for name, value in vars(finding).items()}
    if isinstance(finding, Sequence) and not isinstance(finding, str):
        return [plain(each) for each in finding]
    return finding

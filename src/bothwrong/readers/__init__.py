"""Results that people already have: a path or a data frame in, outcomes out."""

from collections.abc import Iterable

from bothwrong.outcomes import Evidence
from bothwrong.readers.gather import SourceLike, read
from bothwrong.readers.options import ReadOptions
from bothwrong.readers.records import Records, read_records

__all__ = ["ReadOptions", "Records", "SourceLike", "fetch_evidence", "read", "read_records"]


def fetch_evidence(values: Iterable[str]) -> dict[str, Evidence]:
    """What the log readers' pointers lead to. Other values, and lost logs, are left out."""
    return {}

"""Where Inspect's two formats keep a log's header and samples."""

import itertools
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from bothwrong.errors import InputError
from bothwrong.readers.logs import decoding
from bothwrong.readers.logs.archive import Archive, open_archive
from bothwrong.readers.logs.inspect_schema import Event, Header, Sample, Summary

_HEADERS = ("header.json", "_journal/start.json")  # a run that was killed has only the second
_SAMPLE = re.compile(r"samples/(.*_epoch_\d+)(\.json|/sample\.json)", re.DOTALL)
_CHUNK = re.compile(r"samples/(.*_epoch_\d+)/(events|attachments)/(\d+)\.json", re.DOTALL)
_LONG = 250_000  # bytes of a sample, unpacked
_PROBES = 5
_HIGHER_PRICES = 128_000  # tokens in one call, from which some providers charge more


@contextmanager
def open_log(
    path: Path, keys: Collection[str] | None = None
) -> Iterator[tuple[Header, Iterator[Sample]]]:
    """With `keys`, an archive gives only those samples."""
    if not zipfile.is_zipfile(path):
        yield _json_log(path)
        return
    with open_archive(path) as archive:
        name = next((name for name in _HEADERS if name in archive.members), None)
        if name is None:
            raise InputError("broken-file", f"{path} has no header. Copy it again, or remove it.")
        header = decoding.decode(archive.read(name), Header, f"{path}, {name}")
        yield header, _Samples(archive, header).read(keys)


def _json_log(path: Path) -> tuple[Header, Iterator[Sample]]:
    values = decoding.walk(path, [("samples",), ("reductions",)])
    top: dict[str, Any] = {}
    first = []
    for keys, value in values:
        if keys == ("samples",):
            first.append((keys, value))
            break
        top["".join(keys)] = value
    if "status" not in top or "eval" not in top:  # some tool has sorted the keys
        again = decoding.walk(path, [("samples",)])
        top = {"".join(keys): value for keys, value in again if keys != ("samples",)}
    found = (v for keys, v in itertools.chain(first, values) if keys == ("samples",) and v)
    samples = (decoding.convert(v, Sample, f"{path}, sample {n}") for n, v in enumerate(found, 1))
    return decoding.convert(top, Header, str(path)), samples


class _Samples:
    """An archive's samples.

    An agent's sample is mostly events. They matter here only to tell the solver's calls from a
    grader's or the cache's. Once several long samples have shown neither, the rest are read up
    to their events, and their totals come from the archive's index.
    """

    def __init__(self, archive: Archive, header: Header) -> None:
        self._archive = archive
        self._may_skim = not header.invalidated and "summaries.json" in archive.members
        self._probed = 0
        self._solvers: set[str] = set()
        self._chunks: dict[str, list[tuple[int, str, str]]] = {}
        for found in filter(None, map(_CHUNK.fullmatch, archive.members)):
            self._chunks.setdefault(found[1], []).append((int(found[3]), found[2], found[0]))

    def read(self, keys: Collection[str] | None) -> Iterator[Sample]:
        for found in filter(None, map(_SAMPLE.fullmatch, self._archive.members)):
            name, key, ending = found[0], found[1], found[2]
            if keys is not None and key not in keys:
                continue
            if ending != ".json":
                yield self._with_chunks(self._decode(name, Sample))
            elif keys is None and self._archive.members[name].file_size > _LONG:
                yield self._skimmed(name, key) or self._probe(name)
            else:
                yield self._decode(name, Sample)

    def _decode(self, name: str, kind: type[decoding.T]) -> decoding.T:
        return decoding.decode(self._archive.read(name), kind, f"{self._archive.path}, {name}")

    def _probe(self, name: str) -> Sample:
        sample = self._decode(name, Sample)
        calls = sample.solver_calls()
        graded = sum(event.event == "model" for event in sample.events) > len(calls)
        self._may_skim &= not graded and all(call.cache is None for call in calls)
        self._probed += len(calls) > 1 and bool(sample.scores)
        self._solvers |= {str(call.model) for call in calls}
        return sample

    @cached_property
    def _summaries(self) -> dict[str, Summary]:
        every = self._decode("summaries.json", list[Summary])
        return {f"{one.id}_epoch_{one.epoch}": one for one in every}

    def _skimmed(self, name: str, key: str) -> Sample | None:
        """None wherever the events might say more than the index."""
        summary = self._summaries.get(key) if self._may_skim and self._probed >= _PROBES else None
        if not summary or summary.error or summary.limit:
            return None
        if not summary.model_usage or not self._solvers.issuperset(summary.model_usage):
            return None
        start = self._archive.read_before(name, b',"events":[') or b""
        try:
            sample = msgspec.json.decode(start + b"}", type=Sample)
        except ValueError:  # the mark was that of an inner object, or a score is NaN
            return None
        last = sample.output.usage
        if sample.turns < 2 or not sample.scores or not last or last.total_tokens > _HIGHER_PRICES:
            return None
        if "attachment://" in sample.question or sample.reply.startswith("attachment://"):
            return None
        sample.model_usage, sample.uuid = summary.model_usage, summary.uuid
        sample.completed_at, sample.working_time = summary.completed_at, summary.working_time
        return sample

    def _with_chunks(self, sample: Sample) -> Sample:
        """A large sample may be stored as a folder of pieces."""
        if (name := f"samples/{sample.key}/metadata.json") in self._archive.members:
            sample.metadata = self._decode(name, dict[str, Any])
        for start, kind, name in sorted(self._chunks.get(sample.key, [])):
            if kind == "events":
                sample.events += self._decode(name, list[Event])
            else:
                texts = self._decode(name, list[str])
                sample.attachments |= {str(at): text for at, text in enumerate(texts, start)}
        return sample

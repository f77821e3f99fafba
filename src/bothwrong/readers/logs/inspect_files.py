"""Where Inspect's two formats keep a log's header and samples."""

import itertools
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bothwrong.errors import InputError
from bothwrong.readers.logs import decoding
from bothwrong.readers.logs.archive import Archive, open_archive
from bothwrong.readers.logs.inspect_schema import Event, Header, Sample

_HEADERS = ("header.json", "_journal/start.json")  # a run that was killed has only the second
_SAMPLE = re.compile(r"samples/(.*_epoch_\d+)(\.json|/sample\.json)", re.DOTALL)
_CHUNK = re.compile(r"samples/(.*_epoch_\d+)/(events|attachments)/(\d+)\.json", re.DOTALL)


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
        yield _decode(archive, name, Header), _samples(archive, keys)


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


def _samples(archive: Archive, keys: Collection[str] | None) -> Iterator[Sample]:
    """Each is read whole: only its events tell the solver's calls from a grader's or a cache's."""
    chunks: dict[str, list[tuple[int, str, str]]] = {}
    for found in filter(None, map(_CHUNK.fullmatch, archive.members)):
        chunks.setdefault(found[1], []).append((int(found[3]), found[2], found[0]))
    every = filter(None, map(_SAMPLE.fullmatch, archive.members))
    wanted = [found[0] for found in every if keys is None or found[1] in keys]
    for name, data in archive.read_each(wanted):
        sample = decoding.decode(data, Sample, f"{archive.path}, {name}")
        if name.endswith("/sample.json"):
            _add_chunks(archive, sample, chunks.get(sample.key, []))
        yield sample


def _add_chunks(archive: Archive, sample: Sample, chunks: list[tuple[int, str, str]]) -> None:
    """A large sample may be stored as a folder of pieces."""
    if (name := f"samples/{sample.key}/metadata.json") in archive.members:
        sample.metadata = _decode(archive, name, dict[str, Any])
    for start, kind, name in sorted(chunks):
        if kind == "events":
            sample.events += _decode(archive, name, list[Event])
        else:
            texts = _decode(archive, name, list[str])
            sample.attachments |= {str(at): text for at, text in enumerate(texts, start)}


def _decode(archive: Archive, name: str, kind: type[decoding.T]) -> decoding.T:
    return decoding.decode(archive.read(name), kind, f"{archive.path}, {name}")

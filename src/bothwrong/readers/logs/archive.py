"""Reads a zip file's members, those packed with zstd too, within a limit."""

import struct
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import zstandard

from bothwrong.errors import InputError
from bothwrong.readers import limits

_ZSTD = 93  # zipfile reads it only from Python 3.14
_LOCAL_HEADER = struct.Struct("<26xHH")
_REMEDY = "Split the run, or save its scores as a table."
_AHEAD = 2  # members
_WORTH_A_THREAD = range(250_000, 25_000_000)  # bytes; larger members are held one at a time


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.zstd = zstandard.ZstdDecompressor()


class Archive:
    """No member is unpacked past the size that the index states, which the limits have seen."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self._file = path, file
        self._own = _PerThread()
        with zipfile.ZipFile(file) as index:
            # A member that was written again stands twice, and the later one counts.
            self.members = {member.filename: member for member in index.infolist()}
        sizes = [member.file_size for member in self.members.values()]
        limits.check_bytes(f"{path}, unpacked,", sum(sizes), limits.ARCHIVE_BYTES, _REMEDY)
        largest = max(sizes, default=0)
        limits.check_bytes(f"A part of {path}, unpacked,", largest, limits.RECORD_BYTES, _REMEDY)

    def read(self, name: str) -> bytes:
        return self._unpacked(name, self._packed(name))

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """In order. Large members are unpacked ahead, on a thread, while the caller parses."""
        ahead: deque[tuple[str, Future[bytes]]] = deque()
        with ThreadPoolExecutor(1) as pool:
            for name in names:
                early = self.members[name].file_size in _WORTH_A_THREAD
                if early:
                    ahead.append((name, pool.submit(self._unpacked, name, self._packed(name))))
                while len(ahead) > (_AHEAD if early else 0):
                    first, data = ahead.popleft()
                    yield first, data.result()
                if not early:
                    yield name, self.read(name)
            yield from ((name, data.result()) for name, data in ahead)

    def _packed(self, name: str) -> bytes:
        member = self.members[name]
        self._file.seek(member.header_offset)
        try:
            self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
        except struct.error as error:
            raise self._damaged(name, str(error)) from None
        return self._file.read(member.compress_size)

    def _unpacked(self, name: str, packed: bytes) -> bytes:
        member = self.members[name]
        method, most = member.compress_type, member.file_size + 1
        try:
            if method == _ZSTD:
                data = self._own.zstd.stream_reader(packed, read_across_frames=True).read(most)
            elif method == zipfile.ZIP_DEFLATED:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
            elif method == zipfile.ZIP_STORED:
                data = packed
            else:
                raise self._damaged(name, f"unknown method {method}")
        except (zlib.error, zstandard.ZstdError) as error:
            raise self._damaged(name, str(error)) from None
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self._damaged(name, "its size or checksum is not as stated")
        return data

    def _damaged(self, name: str, cause: str) -> InputError:
        message = f"{self.path} is damaged at {name} ({cause}). Copy it again, or remove it."
        return InputError("broken-file", message)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as file:
        yield Archive(path, file)

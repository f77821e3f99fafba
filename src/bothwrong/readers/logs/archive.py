"""Reads a zip file's members, those packed with zstd too, within a limit."""

import struct
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import zstandard

from bothwrong.errors import InputError
from bothwrong.readers import limits

T = TypeVar("T")
_ZSTD = 93  # zipfile reads it only from Python 3.14
_LOCAL_HEADER = struct.Struct("<26xHH")
_WORTH_A_THREAD = range(200_000, 30_000_000)  # bytes; below it costs time, and above, memory
_REMEDY = "Split the run, or save its scores as a table."


class Archive:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._lock, self._of_thread = threading.Lock(), threading.local()
        with zipfile.ZipFile(file) as index:
            # A member that was written again stands twice, and the later one counts.
            self.members = {member.filename: member for member in index.infolist()}
        sizes = [member.file_size for member in self.members.values()]
        limits.check_bytes(f"{path}, unpacked,", sum(sizes), limits.ARCHIVE_BYTES, _REMEDY)
        largest = max(sizes, default=0)
        limits.check_bytes(f"A part of {path}, unpacked,", largest, limits.RECORD_BYTES, _REMEDY)

    def read(self, name: str) -> bytes:
        """Never unpacks more than the size that the index states, which the limits have seen."""
        member = self.members[name]
        try:
            with self._lock:
                self._file.seek(member.header_offset)
                self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
                packed = self._file.read(member.compress_size)
            data = self._unpack(packed, member)
        except (struct.error, zlib.error, zstandard.ZstdError) as error:
            raise self._damaged(name, str(error)) from None
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self._damaged(name, "its size or checksum is not as stated")
        return data

    def each(self, work: Callable[[str], T], names: Sequence[str]) -> Iterator[T]:
        """In order. One large member is unpacked while another is parsed."""
        with ThreadPoolExecutor(2) as pool:
            ahead: deque[Future[T]] = deque()
            for name in names:
                threaded = self.members[name].file_size in _WORTH_A_THREAD
                while len(ahead) > (8 if threaded else 0):
                    yield ahead.popleft().result()
                if threaded:
                    ahead.append(pool.submit(work, name))
                else:
                    yield work(name)
            yield from (future.result() for future in ahead)

    def _unpack(self, packed: bytes, member: zipfile.ZipInfo) -> bytes:
        if member.compress_type == _ZSTD:
            if not hasattr(self._of_thread, "zstd"):
                self._of_thread.zstd = zstandard.ZstdDecompressor()
            frames = self._of_thread.zstd.stream_reader(packed, read_across_frames=True)
            return bytes(frames.read(member.file_size + 1))
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, member.file_size + 1)
        if member.compress_type == zipfile.ZIP_STORED:
            return packed
        raise self._damaged(member.filename, f"unknown zip method {member.compress_type}")

    def _damaged(self, name: str, cause: str) -> InputError:
        message = f"{self._path} is damaged at {name} ({cause}). Copy it again, or remove it."
        return InputError("broken-file", message)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as file:
        yield Archive(path, file)

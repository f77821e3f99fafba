"""Reads a zip file's members, those packed with zstd too, within a limit."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import zstandard

from bothwrong.errors import InputError
from bothwrong.readers import limits

_ZSTD = 93  # zipfile reads it only from Python 3.14
_LOCAL_HEADER = struct.Struct("<26xHH")
_REMEDY = "Split the run, or save its scores as a table."
_STEP = 65_536


class Archive:
    """No member is unpacked past the size that the index states, which the limits have seen."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self._file = path, file
        self._zstd = zstandard.ZstdDecompressor()
        with zipfile.ZipFile(file) as index:
            # A member that was written again stands twice, and the later one counts.
            self.members = {member.filename: member for member in index.infolist()}
        sizes = [member.file_size for member in self.members.values()]
        limits.check_bytes(f"{path}, unpacked,", sum(sizes), limits.ARCHIVE_BYTES, _REMEDY)
        largest = max(sizes, default=0)
        limits.check_bytes(f"A part of {path}, unpacked,", largest, limits.RECORD_BYTES, _REMEDY)

    def read(self, name: str) -> bytes:
        member = self.members[name]
        with self._unpacking(member) as more:
            data = more(member.file_size + 1)
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self._damaged(name, "its size or checksum is not as stated")
        return data

    def read_before(self, name: str, mark: bytes) -> bytes | None:
        """What comes before the mark. The rest is not unpacked."""
        member, data = self.members[name], bytearray()
        with self._unpacking(member) as more:
            while len(data) < member.file_size and (piece := more(_STEP)):
                data += piece
                if (at := data.find(mark, max(len(data) - len(piece) - len(mark), 0))) >= 0:
                    return bytes(data[:at])
        return None

    @contextmanager
    def _unpacking(self, member: zipfile.ZipInfo) -> Iterator[Callable[[int], bytes]]:
        try:
            self._file.seek(member.header_offset)
            self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
            packed = self._file.read(member.compress_size)
            if member.compress_type == _ZSTD:
                yield self._zstd.stream_reader(packed, read_across_frames=True).read
            elif member.compress_type == zipfile.ZIP_DEFLATED:
                yield _Inflater(packed).read
            elif member.compress_type == zipfile.ZIP_STORED:
                yield io.BytesIO(packed).read
            else:
                raise self._damaged(member.filename, f"unknown method {member.compress_type}")
        except (struct.error, zlib.error, zstandard.ZstdError) as error:
            raise self._damaged(member.filename, str(error)) from None

    def _damaged(self, name: str, cause: str) -> InputError:
        message = f"{self.path} is damaged at {name} ({cause}). Copy it again, or remove it."
        return InputError("broken-file", message)


class _Inflater:
    def __init__(self, packed: bytes) -> None:
        self._packed, self._stream = packed, zlib.decompressobj(-zlib.MAX_WBITS)

    def read(self, size: int) -> bytes:
        data = self._stream.decompress(self._packed, size)
        self._packed = self._stream.unconsumed_tail
        return data


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as file:
        yield Archive(path, file)

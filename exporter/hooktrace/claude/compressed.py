"""Reads the archive's copies of transcripts at any offset. They are in Zstandard's seekable format."""

import os
import threading
from functools import lru_cache
from typing import BinaryIO, cast

SUFFIX = ".zst"


def read_at(path: str, offset: int, size: int) -> bytes:
    """Empty where the copy is missing or damaged."""
    # Imported here, so that the library costs nothing while the archive is off.
    from pyzstd import SeekableFormatError, ZstdError

    try:
        file = _file(path)
        file.seek(offset)
        return file.read(size)
    except (OSError, EOFError, SeekableFormatError, ZstdError):
        return b""


def size_of(path: str) -> int:
    """Once it is unpacked. -1 where the copy is missing or damaged."""
    from pyzstd import SeekableFormatError

    try:
        return _file(path).seek(0, os.SEEK_END)
    except (OSError, SeekableFormatError):
        return -1


def _file(path: str) -> BinaryIO:
    stat = os.stat(path)  # noqa: PTH116 (for every block)
    # An open file has one position, so no two threads or processes may share it.
    return _open(path, (stat.st_ino, stat.st_ctime_ns, os.getpid(), threading.get_ident()))


@lru_cache(8)
def _open(path: str, _: object) -> BinaryIO:
    """Kept open, because opening reads the whole table of frames."""
    from pyzstd import SeekableZstdFile

    return cast("BinaryIO", SeekableZstdFile(path))

"""Writes a file's copy, and a copy's file. Either appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pyzstd import CParameter, SeekableFormatError, SeekableZstdFile, ZstdError

from hooktrace.claude import compressed
from hooktrace.errors import HooktraceError

# The least that is unpacked to read any byte.
FRAME = 1 << 19


def is_current(copy: Path, original: Path) -> bool:
    """A copy is dated like its original."""
    stat = original.stat()
    return (
        copy.exists() and copy.stat().st_mtime_ns == stat.st_mtime_ns and compressed.size_of(str(copy)) == stat.st_size
    )


def pack(original: Path, copy: Path, size: int | None) -> None:
    """Takes the first `size` bytes, or all."""
    with original.open("rb") as source:
        stat = os.fstat(source.fileno())
        left = stat.st_size if size is None else size
        options: dict[int, int] = {CParameter.checksumFlag: 1}
        with (
            _draft(copy) as file,
            SeekableZstdFile(file, "w", level_or_option=options, max_frame_content_size=FRAME) as packed,
        ):
            while block := source.read(min(FRAME, left)):
                left -= packed.write(block)
    os.utime(copy, ns=(stat.st_mtime_ns, stat.st_mtime_ns))


def unpack(copy: Path, target: Path) -> None:
    """The file is dated now. With its old date, the client's cleanup would delete it again at once."""
    try:
        with _draft(target) as file, SeekableZstdFile(copy) as packed:
            shutil.copyfileobj(packed, file)
    except (EOFError, SeekableFormatError, ZstdError):
        raise HooktraceError(f"{copy} is damaged, so {target} was not restored.") from None


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    for folder in reversed(target.parents):
        folder.mkdir(mode=0o700, exist_ok=True)
    # With one name for every try, a crash leaves no more than one draft behind.
    draft = target.with_name(f".{target.stem}.draft")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

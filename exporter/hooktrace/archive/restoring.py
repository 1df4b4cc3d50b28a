"""Puts a session's files back where the client looks for them."""

from pathlib import Path
from typing import NamedTuple

from hooktrace.archive import packing
from hooktrace.archive.copies import Copy
from hooktrace.claude import layout
from hooktrace.claude.lines import BLOCK, read_at


class Restored(NamedTuple):
    transcript: Path
    written: list[Path]
    conflicts: list[Path]
    """Files that were left as they are, though they lack something that the copy has."""


def restore(copy: Copy) -> Restored:
    transcript = Path(copy.origin.transcript)
    if not transcript.exists() and transcript.parent.parent.name == "projects":
        transcript = Path(layout.find_moved(str(transcript)))
    result = Restored(transcript, [], [])
    # The main file goes last, so that the client never finds it without the others.
    for name, packed in sorted(copy.files().items(), key=lambda item: item[0] == transcript.name):
        target = transcript.parent / name
        if target.exists() and _begins_with(target, packed):
            continue
        if target.exists() and not (target.stat().st_mtime < packed.stat().st_mtime and _begins_with(packed, target)):
            result.conflicts.append(target)
        else:
            packing.unpack(packed, target)
            result.written.append(target)
    return result


def _begins_with(file: Path, beginning: Path) -> bool:
    size = layout.size_of(str(beginning))
    return 0 <= size <= layout.size_of(str(file)) and all(
        read_at(str(file), offset, min(BLOCK, size - offset)) == read_at(str(beginning), offset, BLOCK)
        for offset in range(0, size, BLOCK)
    )

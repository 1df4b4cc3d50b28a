"""Breaks the deadlock of a spool that fills the disk: its files leave only once stored, and the store needs room.

The oldest files are moved into memory, where the intake finds them. They are lost if the daemon is killed before it
has stored them, so this takes as few as will do.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from hooktrace.claude.lines import read_at
from hooktrace.config import MB
from hooktrace.ingest import spool
from hooktrace.ingest.spool import Entry

BLOCK = 4096
# A smaller spool is not what fills the disk, and is safer where it is.
LEAST, FIRST, MOST = MB // 4, 2 * MB, 128 * MB


def _on_disk(entry: Entry) -> int:
    return max(1, -(-entry.size // BLOCK)) * BLOCK


class Rescue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: dict[Entry, bytes] = {}

    def make_room(self, now: int) -> bool:
        """Doubles what is held. False if there is nothing more to take."""
        entries, held = spool.scan(self._folder), sum(map(_on_disk, self.files))
        if held + sum(map(_on_disk, entries)) < LEAST:
            return False
        wanted, before = min(MOST, max(FIRST, 2 * held)), held
        for entry in entries:
            if held >= wanted:
                break
            data = read_at(f"{self._folder}/{entry.name}", 0, entry.size)
            if len(data) == entry.size and (data.endswith(b"\n") or not spool.is_being_written(entry, now)):
                spool.remove(self._folder, [entry])
                self.files[entry], held = data, held + _on_disk(entry)
        return held > before

    def put_back(self) -> int:
        """Returns how many files found no room."""
        for entry, data in list(self.files.items()):
            # Under its own name if that is free, by which the store knows a file that it has consumed.
            names = (entry.name + "+" * n for n in count())
            path = next(path for name in names if not (path := self._folder / name).exists())
            try:
                path.write_bytes(data)
                os.utime(path, ns=(entry.at, entry.at))
                del self.files[entry]
            except OSError:
                with suppress(OSError):
                    path.unlink()
        return len(self.files)

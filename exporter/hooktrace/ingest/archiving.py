"""Keeps the archive up to date with the transcripts of stored sessions, and within its limits."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from msgspec import json

from hooktrace.archive import copies, packing
from hooktrace.archive.copies import EARLIER, FURTHER, ORIGIN, Copy, Origin
from hooktrace.claude import entries, layout
from hooktrace.claude.chunks import ChunkedFile
from hooktrace.claude.compressed import SUFFIX
from hooktrace.config import MB, Config
from hooktrace.home import Home, write_atomically
from hooktrace.store import changes, database, whereabouts
from hooktrace.store.database import Database
from hooktrace.system.locks import try_lock
from hooktrace.text.sources import Source, Sources, head
from hooktrace.tracing.spans import DAY, SECOND, stable_id

# An open session is copied again after this long, or after this many times as long as its last copy took.
SHORTEST_PAUSE, PAUSE_PER_COPY = 10 * SECOND, 100
CALL = re.compile(rb'"tool_use"|<command-name>')


@dataclass
class Archived:
    sessions: int = 0
    """Those that have a copy now."""
    problems: list[str] = field(default_factory=list)


@dataclass
class _Known:
    revision: int
    size: int
    not_before: int


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """The daemon and the commands take turns."""
    while (descriptor := try_lock(home.archive_lock)) is None:
        time.sleep(0.05)
    try:
        yield
    finally:
        os.close(descriptor)


class Archiver:
    """Remembers what it has seen, so that a later round looks only at the sessions that have changed."""

    def __init__(self, home: Home, config: Config, should_stop: Callable[[], bool] = lambda: False) -> None:
        self._home, self._config, self._should_stop = home, config, should_stop
        self._known: dict[str, _Known] = {}

    def update(self, db: Database) -> Archived:
        """Latest first, so that what the size limit leaves out is never packed."""
        result, settings = Archived(), self._config.archive
        if not (settings.enabled or self._home.archive.exists()):
            return result
        with locked(self._home):
            sources, stored = Sources(self._home, db, self._config), whereabouts.progress(db)
            room, oldest = settings.max_mb * MB, time.time_ns() - settings.max_days * DAY
            names = set(os.listdir(self._home.archive) if self._home.archive.exists() else ())  # noqa: PTH208 (polled)
            for end, session_id in sorted(self._ends(stored, names), reverse=True):
                if self._should_stop():
                    break
                size = (
                    self._size_once_current(sources, session_id, stored, result) if end >= oldest and room > 0 else -1
                )
                if 0 <= size <= room:
                    room, result.sessions = room - size, result.sessions + bool(size)
                    continue
                # One session that is larger than the whole archive does not push out the others.
                room = 0 if room < size <= settings.max_mb * MB else room
                if size > 0 or copies.name_of(session_id) in names:
                    copies.delete([copies.folder_of(self._home, session_id)])
                if known := self._known.get(session_id):
                    known.size = 0
        return result

    def _ends(self, stored: dict[str, whereabouts.Progress], names: set[str]) -> list[tuple[int, str]]:
        """A copy stays when the store's limits delete its session."""
        others = [self._home.archive / name for name in names - stored.keys()]
        found = {folder: copies.at(folder) for folder in others}
        copies.delete(folder for folder, copy in found.items() if not copy and folder.is_dir())
        ends = {copy.origin.session_id: copy.origin.end for copy in found.values() if copy}
        return [(end, name) for name, end in (ends | {name: one.end for name, one in stored.items()}).items()]

    def _size_once_current(
        self, sources: Sources, session_id: str, stored: dict[str, whereabouts.Progress], result: Archived
    ) -> int:
        known, progress, began = self._known.get(session_id), stored.get(session_id), time.time_ns()
        revision = progress.revision if progress else 0
        if known and (known.revision == revision or (progress and progress.is_open and began < known.not_before)):
            return known.size
        try:
            source = sources.of_ids([session_id]).get(session_id)
            self._update_one(sources, source or sources.of_copy(session_id), may_add=bool(source))
        except OSError as error:
            result.problems.append(f"Session {session_id[:8]} could not be archived ({error.strerror}).")
        size, took = copies.size(copies.folder_of(self._home, session_id)), time.time_ns() - began
        self._known[session_id] = _Known(revision, size, began + max(SHORTEST_PAUSE, PAUSE_PER_COPY * took))
        return size

    def _update_one(self, sources: Sources, source: Source, may_add: bool) -> None:
        folder = copies.folder_of(self._home, source.session_id)
        may_add = may_add and self._config.archive.enabled
        outdated = _outdated(source, folder) if may_add and source.originals else {}
        patterns = stable_id(json.encode(self._config.exclude).decode())
        is_checked = not (outdated or (source.copy and source.copy.origin.exclusions != patterns))
        if source.is_excluded or is_purged(sources.db, source) or (not is_checked and _has_excluded_rows(source)):
            copies.delete([folder])
        elif not is_checked:
            transcript = source.originals[0].path if source.originals else source.copy and source.copy.origin.transcript
            origin = Origin(source.session_id, transcript or "", source.stored.end, patterns)
            self._home.archive.mkdir(mode=0o700, exist_ok=True)
            write_atomically(folder / ORIGIN, json.encode(origin))
            if Copy(folder, origin).transcript in outdated.values():
                _set_aside_if_begun_anew(source.originals[0], Copy(folder, origin))
            # Only as much as was checked for excluded rows, though the client may have written more since.
            sizes = {file.path: file.size for file in source.files()}
            for original, target in outdated.items():
                packing.pack(original, target, sizes.get(str(original)))


def _outdated(source: Source, folder: Path) -> dict[Path, Path]:
    """The client's files that have no current copy, and where each copy belongs."""
    main, *others = (Path(file.path) for file in source.originals)
    names = {main: main.name} | {other: f"{FURTHER}/{crc32(bytes(other))}/{other.name}" for other in others}
    for transcript in (*others, Path(source.stored.transcript), main):
        below = (path for path in Path(layout.stem(str(transcript))).rglob("*") if not path.is_symlink())
        names |= {path: str(path.relative_to(transcript.parent)) for path in below if path.is_file()}
    # 2.0 clients put a subagent's file beside the main one.
    names |= {path: path.name for file in source.files() if (path := Path(file.path)).parent == main.parent}
    targets = {folder / f"{name}{SUFFIX}": path for path, name in names.items() if not path.is_relative_to(folder)}
    return {path: target for target, path in targets.items() if not packing.is_current(target, path)}


def _set_aside_if_begun_anew(original: ChunkedFile, copy: Copy) -> None:
    """A session that stays open past the client's cleanup goes on in a new file, which must not replace the old."""
    if copy.transcript.exists():
        written = copy.transcript.stat().st_mtime_ns
        kept = ChunkedFile(str(copy.transcript), max(0, layout.size_of(str(copy.transcript))))
        old, new = (next((entry.at for entry in head(file) if entry.at), 0) for file in (kept, original))
        if old and (new > old or not new):
            target = copy.folder / EARLIER / str(written) / copy.transcript.name
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(copy.transcript, target)


def _has_excluded_rows(source: Source) -> bool:
    """A copy is whole or absent, since `restore` gives back the same bytes."""
    for file in source.files() if source.privacy else ():
        for chunk in map(file.read, range(file.count)):
            if any(map(source.excludes_folder, entries.folders_in(chunk.data))):
                return True
            lines = (chunk.line_at(match.start())[0] for match in CALL.finditer(chunk.data, chunk.start, chunk.end))
            if any(source.is_excluded_entry(entry) for line in lines for entry in entries.read(line)):
                return True
    return False


def is_purged(db: Database, source: Source) -> bool:
    """Whether its transcript has rows that were purged: its own, or those that a fork copied from its parent."""
    if source.stored.purged_until:
        return True
    if not (source.stored.inherits and source.mains):
        return False
    for entry in head(source.mains[0]):
        if entry.at >= source.since:
            break
        if entry.response_id:
            if owner := changes.claim_owner(db, stable_id(entry.response_id)):
                if whereabouts.is_purged(db, owner):
                    return True
            elif entry.at <= database.get(db, "purged_until", int, 0):
                return True
    return False


def update(home: Home, config: Config) -> Archived:
    """One round, for a command."""
    with closing(database.connect(home)) as db:
        return Archiver(home, config).update(db)


def purge(home: Home, db: Database, session_ids: set[str]) -> None:
    """Call once these sessions are purged from the store. The copies of their forks go too."""
    if not home.archive.exists():
        return
    with locked(home):
        copies.delete(copies.folder_of(home, session_id) for session_id in session_ids)
        left = Sources(home, db, Config()).of_ids(copy.origin.session_id for copy in copies.every(home))
        copies.delete(copies.folder_of(home, name) for name, source in left.items() if is_purged(db, source))

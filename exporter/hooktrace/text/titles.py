"""A session's title: the one that the user gave it, else the client's, else its first prompt."""

import threading
from collections.abc import Iterable
from functools import lru_cache

from hooktrace.claude.chunks import ChunkedFile
from hooktrace.claude.entries import Entry
from hooktrace.text.finder import Finder
from hooktrace.text.sources import HEAD_CHUNKS, Source, Sources

LINE_LENGTH = 200
# The client writes its titles again as a file grows, so they are near its end.
TAIL_CHUNKS = 6
TITLE_ROW = rb'"(?:custom|ai)-title"'


@lru_cache(8)
def _finder(_thread: int) -> Finder:
    return Finder(TITLE_ROW)


def one_line(text: str) -> str:
    line = " ".join(text[: 8 * LINE_LENGTH].split())
    return line if len(line) <= LINE_LENGTH else line[: LINE_LENGTH - 1] + "…"


def of_sessions(sources: Sources, session_ids: Iterable[str]) -> dict[str, str]:
    """By id. A session with no text has the title ""."""
    ids = list(session_ids)
    found = sources.of_ids(ids)
    return {name: title(found[name]) if name in found else "" for name in ids}


def title(source: Source) -> str:
    finder = _finder(threading.get_ident())
    given: dict[str, str] = {}
    for file in reversed(source.mains):
        for number in sorted({*range(file.count)[:1], *range(file.count)[-TAIL_CHUNKS:]}):
            for line in finder.lines(file.read(number)):
                given |= {entry.kind: entry.words.strip() for entry in source.read(line)}
    if found := given.get("custom_title") or given.get("title"):
        return one_line(found)
    prompts = filter(None, (_first_prompt(source, file) for file in source.mains))
    return one_line(min(prompts, key=lambda entry: entry.at, default=Entry("prompt")).words)


def _first_prompt(source: Source, file: ChunkedFile) -> Entry | None:
    first = max(0, next(file.near(source.since, 1), 0) - 1) if source.since > 1 else 0
    command = None
    for number in range(first, min(file.count, first + HEAD_CHUNKS)):
        for line in file.read(number).lines():
            for entry in source.read(line):
                if entry.kind == "prompt" and entry.words.strip():
                    return entry
                if entry.kind == "command":
                    command = entry
                elif command and entry.response_id and entry.kind in ("reply", "call"):
                    # The model has answered it, unlike /clear or /model.
                    return command
    return command

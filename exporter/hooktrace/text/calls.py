"""One tool call's input and result, found by the call's id among the rows of its time."""

from collections.abc import Iterator

from hooktrace.claude.entries import Entry, Kind
from hooktrace.text.sources import Source

# At most this many chunks are read for one entry, whatever the file's size.
REACH = 48
SHORTEST_UNIQUE_ID = 16


def client_id(stored_id: object) -> str:
    """Behind some gateways ids repeat, and a span then has a suffix that its rows lack."""
    return str(stored_id).partition("#")[0]


def with_id(source: Source, kind: Kind, wanted: str, at: int, agent: str) -> list[Entry]:
    """A response can have several. Where an id repeats, only those near the time are given."""
    found = next(filter(None, _by_chunk(source, kind, client_id(wanted), at, agent)), []) if wanted else []
    if found and len(client_id(wanted)) < SHORTEST_UNIQUE_ID:
        return sorted(found, key=lambda entry: abs(entry.at - at))[:1]
    return found


def _by_chunk(source: Source, kind: Kind, wanted: str, at: int, agent: str) -> Iterator[list[Entry]]:
    needle = wanted.encode()
    for file in source.files_of(agent):
        for number in file.near(at, REACH):
            chunk, found = file.read(number), []
            position = chunk.start
            while (position := chunk.data.find(needle, position, chunk.end)) >= 0:
                line, position = chunk.line_at(position)
                found += [entry for entry in source.read(line) if entry.kind == kind and entry.id == wanted]
            yield found


def find(source: Source, call_id: str, at: int, agent: str = "") -> Entry | None:
    """With its `name`, its whole `input` and its `subjects`. `at` is its start, and `agent` its subagent's id."""
    return _nearest(with_id(source, "call", call_id, at, agent), at)


def result(source: Source, call: Entry, at: int, agent: str = "") -> Entry | None:
    """`at` is the call's end."""
    return _nearest(with_id(source, "result", call.id, at, agent), at)


def _nearest(found: list[Entry], at: int) -> Entry | None:
    return min(found, key=lambda entry: abs(entry.at - at), default=None)


def is_hidden(source: Source, entry: Entry) -> bool:
    """Whether a result or notice may be that of an excluded tool. Only its call can tell."""
    if not (source.privacy and entry.kind in ("result", "notice")):
        return False
    agents = source.stored.agents if entry.in_subagent else ()
    return not any(find(source, entry.id, entry.at, agent) for agent in (*agents, ""))

"""Merges a session's transcript files into one stream. Each file keeps its own order, whatever its times say."""

from collections.abc import Iterator
from heapq import heappop, heappush

from hooktrace.claude.transcript_files import Item
from hooktrace.tracing.clock import STEP
from hooktrace.tracing.state import NEVER

Head = tuple[int, int, Item]


def merge(streams: list[Iterator[Item]], now: int) -> Iterator[Item]:
    """`now` is the time that the session has reached, if any. The main file's stream comes first."""
    return streams[0] if len(streams) == 1 else _merge(streams, now)


def _merge(streams: list[Iterator[Item]], now: int) -> Iterator[Item]:
    # Rows from after a step back wait in `behind`, until the other files have got to the step too.
    ahead: list[Head] = []
    behind: list[Head] = []
    for number, stream in enumerate(streams):
        item = next(stream)
        now = now or item[0]
        heappush(behind if item[0] < now - STEP else ahead, (item[0], number, item))
    while ahead or behind:
        if behind and (not ahead or now - behind[0][0] < ahead[0][0] - now):
            while behind:
                heappush(ahead, behind.pop())
        now, number, item = heappop(ahead)
        yield item
        # A file mostly has many rows before it is another's turn.
        until = 0 if behind else ahead[0][0] if ahead else NEVER
        for item in streams[number]:
            if not now <= item[0] < until:
                heappush(behind if item[0] < now - STEP else ahead, (item[0], number, item))
                break
            now = item[0]
            yield item

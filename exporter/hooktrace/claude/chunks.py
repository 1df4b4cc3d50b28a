"""A transcript as numbered chunks of whole lines, so that any part can be read without the rest."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from hooktrace.claude.lines import read_at

CHUNK = 1 << 20
# Read beyond a chunk, in the hope that its last line ends there.
SPARE = 1 << 14
LONGEST_LINE = 16 * CHUNK
# In chunks. Lines of 144 MB have been seen.
LONGEST_GAP = 160
# A quote inside a string is escaped, so no text can pass for this.
TIMESTAMP = re.compile(rb'"timestamp": ?"([\d:.TZ+-]{20,35})"')


class Chunk(NamedTuple):
    """The lines in `data[start:end]`. The last may be cut short."""

    data: bytes
    start: int
    end: int

    def lines(self) -> Iterator[memoryview]:
        start = self.start
        while start < self.end:
            line, start = self.line_at(start)
            yield line

    def line_at(self, position: int) -> tuple[memoryview, int]:
        """The line, and where the next begins."""
        data = self.data
        start = data.rfind(b"\n", self.start, position) + 1 or self.start
        end = data.find(b"\n", position, self.end) + 1 or self.end
        return memoryview(data)[start:end], end


class ChunkedFile:
    def __init__(self, path: str, size: int) -> None:
        self.path, self.size, self.count = path, size, -(-size // CHUNK)
        self._times: dict[int, float] = {}
        self._with_lines: dict[int, bool] = {}

    def read(self, number: int) -> Chunk:
        """The lines that begin in this chunk."""
        # From one byte earlier, to see whether a line begins at the chunk's first.
        offset = max(0, number * CHUNK - 1)
        limit = (number + 1) * CHUNK - 1 - offset
        data = read_at(self.path, offset, min(limit + SPARE, self.size - offset))
        start = data.find(b"\n", 0, limit) + 1 if number else 3 * data.startswith(b"\xef\xbb\xbf")
        if number and not start:
            return Chunk(b"", 0, 0)
        while not (end := data.find(b"\n", limit) + 1) and len(data) < min(LONGEST_LINE, self.size - offset):
            if not (more := read_at(self.path, offset + len(data), len(data))):
                break
            data += more
        return Chunk(data, start, end or len(data))

    def near(self, at: int, most: int) -> Iterator[int]:
        """The numbers of the chunks around the rows of this time, nearest first."""
        if self.count < 2:
            return iter(range(self.count))
        # Rows are only roughly in time order, which is why the neighbours follow.
        middle = bisect_left(range(1, self.count), at / 1e9, key=self._time_from)
        sides = range(middle, -1, -1), range(middle + 1, self.count)
        in_turn = chain.from_iterable(
            zip_longest(*(filter(self._has_lines, side[: most + LONGEST_GAP]) for side in sides))
        )
        return islice((number for number in in_turn if number is not None), most)

    def _has_lines(self, number: int) -> bool:
        """False in the middle of a long line."""
        if number not in self._with_lines:
            sizes = (SPARE, CHUNK) if number else ()
            self._with_lines[number] = not sizes or any(
                b"\n" in read_at(self.path, number * CHUNK - 1, n) for n in sizes
            )
        return self._with_lines[number]

    def _time_from(self, number: int) -> float:
        """Of the first rows at or after a chunk's start. A long line has no time for many chunks."""
        for ahead in range(number, self.count)[:LONGEST_GAP]:
            if ahead not in self._times:
                self._times[ahead] = self._time_in(ahead)
            if self._times[ahead]:
                return self._times[ahead]
        return float("inf")

    def _time_in(self, number: int) -> float:
        for size in (SPARE, CHUNK):
            # Some rows quote an earlier time, so the latest of a few counts.
            found = [match[1] for match in islice(TIMESTAMP.finditer(read_at(self.path, number * CHUNK, size)), 4)]
            if found:
                try:
                    return datetime.fromisoformat(max(found).decode()).timestamp()
                except ValueError:
                    return 0
        return 0

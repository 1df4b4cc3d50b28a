"""Titles and other text beside a command's figures. A terminal gets what fits, and a pipe all of it."""

import shutil
import sys
from collections.abc import Iterator, Sequence

from hooktrace.cli.terminal import Piece, width
from hooktrace.reports.text import printable

NARROWEST_COLUMN = 24
Line = list[Piece]


def _width(line: Sequence[Piece]) -> int:
    return sum(width(printable(piece if isinstance(piece, str) else piece[0])) for piece in line)


def _columns() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def clipped(line: Sequence[Piece]) -> Line:
    """The line, cut to the terminal's width."""
    if _width(line) <= (room := _columns()):
        return list(line)
    from rich.cells import set_cell_size

    kept: Line = []
    for piece in line:
        text, style = (piece, "") if isinstance(piece, str) else piece
        if _width([piece]) >= room:
            return [*kept, (set_cell_size(printable(text), max(0, room - 1)) + "…", style)]
        room -= _width([piece])
        kept.append(piece)
    return kept


def with_titles(table: list[Line], titles: Sequence[str]) -> Iterator[list[Line]]:
    """The lines for each of a table's rows, its heading first. A title goes beside its row, or else below it."""
    has_room = _columns() - _width(table[0]) >= NARROWEST_COLUMN
    yield [[*table[0], ("  Title", "bold")] if has_room else table[0]]
    for row, title in zip(table[1:], titles, strict=True):
        if has_room:
            yield [clipped([*row, "  ", title])]
        else:
            yield [row, clipped(["  ", title])] if title else [row]

"""Output. Names come from payloads, so they are never read as markup or escape codes."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from hooktrace.reports.text import printable

if TYPE_CHECKING:
    from rich.console import Console

Piece = str | tuple[str, str]
"""Text, or text and its style."""
OUTCOME_STYLES = {
    "ok": "green",
    "error": "bold red",
    "orphaned": "bold red",
    "denied": "yellow",
    "interrupted": "yellow",
    "warning": "yellow",
    "waiting": "bold yellow",
    "retrying": "red",
    "blocked": "bold red",
}
_UNPRINTABLE_IN_JSON = re.compile(r"[\x7f-\x9f]")


def print_json(value: object, indent: int = 2) -> None:
    text = msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()
    sys.stdout.buffer.write(_UNPRINTABLE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode() + b"\n")


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console()


def _text(piece: Piece) -> str:
    return printable(piece if isinstance(piece, str) else piece[0])


def print_lines(lines: Iterable[Sequence[Piece]]) -> None:
    if not sys.stdout.isatty():
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        sys.stdout.writelines("".join(map(_text, line)).rstrip() + "\n" for line in lines)
        return
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments = []
    for line in lines:
        segments += [
            Segment(_text(piece), None if isinstance(piece, str) else Style.parse(piece[1] or "none")) for piece in line
        ]
        segments.append(Segment.line())
    _console().print(Segments(segments), crop=False)


def say(*pieces: Piece) -> None:
    print_lines([pieces])


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table(headings: Sequence[str], rows: Sequence[Sequence[Piece]]) -> list[list[Piece]]:
    """Aligned lines. A heading that starts with `>` marks a column of numbers."""
    all_rows = [[(heading.lstrip(">"), "bold") for heading in headings], *rows]
    widths = [max(width(_text(cell)) for cell in column) for column in zip(*all_rows, strict=True)]
    lines = []
    for row in all_rows:
        line: list[Piece] = []
        for heading, cell, room in zip(headings, row, widths, strict=True):
            padding = " " * (room - width(_text(cell)))
            line += [padding, cell, "  "] if heading.startswith(">") else [cell, padding, "  "]
        lines.append(line[:-1])
    return lines

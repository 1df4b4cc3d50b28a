"""Makes captured content fit to keep: decoded, with its secrets blanked, and cut. The time for that is bounded."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import regex

from hooktrace.privacy import secrets

REDACTED = "[redacted]"
WITHHELD = "[withheld: could not be checked for secrets]"
# A secret that straddles the cut must still match, so this much more is searched than can be shown.
MARGIN = 4096
# Processor time for one value. The built-in patterns take a small part of it.
SECONDS, SECONDS_PER_CHARACTER = 0.1, 2e-5
# Text often holds JSON, a URL or a terminal's colours, whose escapes join the word that follows them.
ESCAPE = re.compile(r"""(\\[\\nrt"'/]|\\u[0-9a-fA-F]{4})|%([0-7][0-9A-F])|\x1b\[[\d;]*m""")
NESTED_ESCAPES = 3
SURROGATE = re.compile("[\ud800-\udfff]")
# A prompt or a search for tools can name one that the user excludes.
MCP_NAME = re.compile(r"mcp__[\w-]+")
SECRET_NAME = regex.compile(secrets.NAME + r"[\w-]{0,32}\Z")
# The text of a JSON string, then its end. A cut can fall in the middle of an escape.
JSON_STRING = re.compile(r'"((?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+)(?:"|(?:\\\w{0,4}…)?\Z)')
CUT_JSON = re.compile(rf"[\[{{](?:{JSON_STRING.pattern}|[\[\]{{}}:,\d.eE+-]|true|false|null)*+[a-z]{{0,4}}…?")
log = logging.getLogger(__name__)

Range = tuple[int, int]


class Syntax(str):
    """A piece of JSON that is not a string."""


@dataclass
class CutJson:
    """The beginning of a JSON text."""

    text: str


class Redactor:
    def __init__(self, own_patterns: Iterable[re.Pattern[str]], length: int, hides_tool: Callable[[str], bool]) -> None:
        self._own = [*map(_with_timeout, own_patterns)]
        self._patterns = [*map(regex.compile, secrets.PATTERNS), *self._own]
        self._length, self._hides_tool = length, hides_tool
        self._has_warned = False

    def redact_again(self, text: str) -> str:
        """JSON is redacted string by string. As plain text it is one line, all of which a header's value would take."""
        try:
            msgspec.json.decode(text, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
        except (msgspec.DecodeError, RecursionError):
            return self.redact(CutJson(text) if CUT_JSON.fullmatch(text) else text)
        return self.redact(msgspec.Raw(text.encode()))

    def redact(self, value: str | msgspec.Raw | CutJson) -> str:
        try:
            text = self._redact(json.loads(str(value, errors="replace")) if isinstance(value, msgspec.Raw) else value)
        except (ValueError, RecursionError):
            return WITHHELD[: self._length]
        except TimeoutError:
            if not self._has_warned:
                log.warning("Captured text was withheld, because redacting it took too long. Check capture.redact.")
                self._has_warned = True
            return WITHHELD[: self._length]
        text = MCP_NAME.sub(lambda name: REDACTED if self._hides_tool(name[0]) else name[0], text)
        return SURROGATE.sub("\ufffd", text if len(text) <= self._length else text[: self._length - 1] + "…")

    def _redact(self, value: Any) -> str:
        # Blanking makes room, so more than `length` characters of the value can be shown.
        shown = self._length + MARGIN
        pieces = _first(_pieces(value), shown + MARGIN)
        # One text, because a key block or a command's arguments can be a list of strings.
        text = "\n".join(piece for piece in pieces if not isinstance(piece, Syntax))
        deadline = time.thread_time() + SECONDS + SECONDS_PER_CHARACTER * len(text)
        found = _search(self._patterns, text, deadline)
        if isinstance(value, str):
            return _blank(text[:shown], 0, found) + "…" * (len(text) > shown)
        parts, offset, kept = [], 0, _first(pieces, shown)
        for piece in kept:
            if isinstance(piece, Syntax):
                parts.append(str(piece))
            else:
                parts.append(json.dumps(_blank(piece, offset, found), ensure_ascii=False))
                offset += len(piece) + 1
        encoded = "".join(parts) + "…" * (kept != pieces)
        # The user's pattern may name a field, as in `"ssn":"\d+"`.
        return _blank(encoded, 0, _search(self._own, encoded, deadline)) if self._own else encoded


def _with_timeout(pattern: re.Pattern[str]) -> regex.Pattern[str]:
    """The same pattern in the `regex` package, whose searches can be given a time limit."""
    # There, braces that are no repeat, as in `\${secret}`, would ask for fuzzy matching.
    source = re.sub(r"(\\N\{|\\.|\{\d*,?\d*\})|\{", lambda match: match[1] or r"\{", pattern.pattern)
    # A value's strings are searched as the lines of one text, where `^` and `$` must still find each.
    return regex.compile(source, regex.MULTILINE)


def _pieces(value: Any) -> Iterator[str]:
    """The value as JSON, with its strings left decoded and the values of secret names left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, CutJson):
        for number, part in enumerate(JSON_STRING.split(value.text)):
            yield json.loads(f'"{part}"') if number % 2 else Syntax(part)
    elif isinstance(value, dict):
        yield Syntax("{")
        for number, (name, item) in enumerate(value.items()):
            yield from (Syntax("," if number else ""), name, Syntax(":"))
            yield from [Syntax(f'"{REDACTED}"')] if SECRET_NAME.search(name[-64:]) else _pieces(item)
        yield Syntax("}")
    elif isinstance(value, list):
        yield Syntax("[")
        for number, item in enumerate(value):
            yield Syntax("," if number else "")
            yield from _pieces(item)
        yield Syntax("]")
    else:
        yield Syntax(json.dumps(value))


def _first(pieces: Iterable[str], characters: int) -> list[str]:
    taken = []
    for piece in pieces:
        taken.append(piece if isinstance(piece, Syntax) else piece[:characters])
        characters -= len(piece)
        if characters <= 0:
            break
    return taken


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        return "'" if match[1] == "\\'" else str(json.loads(f'"{match[1]}"'))
    return chr(int(match[2], 16)) if match[2] else " "


def _readings(text: str) -> Iterator[tuple[str, Sequence[int]]]:
    """The text, then again with each layer of escapes undone, with where each character stood at first."""
    origins: Sequence[int] = range(len(text) + 1)
    yield text, origins
    for _ in range(NESTED_ESCAPES):
        kept: list[int] = []
        position = 0
        for match in ESCAPE.finditer(text):
            kept += origins[position : match.start() + 1]
            position = match.end()
        if not kept:
            return
        text, origins = ESCAPE.sub(_unescape, text), [*kept, *origins[position:]]
        yield text, origins


def _search(patterns: list[regex.Pattern[str]], text: str, deadline: float) -> list[Range]:
    """Where the secrets are, in order. Every pattern sees the whole text, so that none hides a match from another."""
    found = sorted(
        (origins[match.start()], origins[match.end()])
        for reading, origins in _readings(text)
        for pattern in patterns
        for match in pattern.finditer(reading, timeout=max(deadline - time.thread_time(), 1e-6))
        if match[0]
    )
    merged: list[Range] = []
    for start, end in found:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _blank(piece: str, offset: int, found: list[Range]) -> str:
    """`offset` is where the piece begins in the text that was searched."""
    parts, position = [], 0
    for start, end in found:
        if start < offset + len(piece) and end > offset:
            parts += [piece[position : max(0, start - offset)], REDACTED]
            position = end - offset
    return "".join(parts) + piece[position:]

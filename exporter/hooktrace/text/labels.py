"""A line of text for each span of a trace: a turn's prompt, a call's command or path, a failure's error."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hooktrace.claude.chunks import ChunkedFile
from hooktrace.claude.entries import Entry
from hooktrace.text import calls
from hooktrace.text.sources import Source
from hooktrace.text.titles import LINE_LENGTH, one_line
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.spans import SECOND, Span

REACH = 12
# Without an id, a row belongs to a span only if their times are this close.
SAME_WITHIN = 3 * SECOND
STARTS_A_TURN = ("prompt", "command", "notice")


class Label(NamedTuple):
    text: str
    error: str


class Placed(NamedTuple):
    span: Span
    agent: str
    """The id of the subagent whose file has its rows."""
    call_id: str
    """Its own, or for a wait or subagent that of the call above it."""


def place(spans: Sequence[Span]) -> dict[int, Placed]:
    """By span id. Parents must come before their children."""
    placed: dict[int, Placed] = {}
    for span in spans:
        above = placed.get(span.parent)
        agent = span.attributes.get(attr.AGENT_ID) or (above.agent if above else "")
        call_id = span.attributes.get(attr.CALL_ID) or (above.call_id if above and above.span.kind == "tool" else "")
        placed[span.id] = Placed(span, str(agent), str(call_id))
    return placed


def nearest(found: Sequence[Entry], at: int, prompt_id: object = "") -> Entry | None:
    """Of a turn's possible prompts, or a failure's rows, the one that belongs to it."""
    same = [entry for entry in found if prompt_id and entry.id == prompt_id]
    close = same or [entry for entry in found if abs(entry.at - at) < SAME_WITHIN]
    return min(close, key=lambda entry: abs(entry.at - at), default=None)


def subject(call: Entry) -> str:
    """A path within the working folder is given from there."""
    first = next(iter(call.subjects), "")
    return one_line(first.removeprefix(f"{call.cwd}/") if call.cwd and "command" not in call.input else first)


def error_line(text: str) -> str:
    """A command's output ends with why it failed, so a long error keeps both its ends."""
    if len(line := " ".join(text.split())) <= LINE_LENGTH:
        return line
    return f"{line[: LINE_LENGTH // 3]} … {line[-(2 * LINE_LENGTH // 3 - 3) :]}"


class _Outline:
    """The short form of the chunks of one file that were needed so far."""

    def __init__(self, source: Source, file: ChunkedFile) -> None:
        self._source, self._file = source, file
        self._chunks: dict[int, list[Entry]] = {}
        self._by_id: dict[tuple[str, str], list[tuple[int, str]]] = {}
        """Times and labels. Behind some gateways an id repeats."""

    def with_id(self, kind: str, call_id: str, at: int) -> str | None:
        for number in self._file.near(at, REACH):
            self._read(number)
            if found := self._by_id.get((kind, calls.client_id(call_id))):
                return min(found, key=lambda pair: abs(pair[0] - at))[1]
        return None

    def with_time(self, kinds: Sequence[str], at: int, prompt_id: object) -> Entry | None:
        found: list[Entry] = []
        for count, number in enumerate(self._file.near(at, REACH), 1):
            found += [entry for entry in self._read(number) if entry.kind in kinds]
            # The right row may be just across the border of a chunk.
            if count >= min(3, self._file.count) and (best := nearest(found, at, prompt_id)):
                return best
        return None

    def _read(self, number: int) -> list[Entry]:
        if number not in self._chunks:
            kept = self._chunks[number] = []
            for line in self._file.read(number).lines():
                for entry in self._source.read(line):
                    if entry.kind == "call" or entry.is_error:
                        label = error_line(entry.text) if entry.is_error else subject(entry)
                        self._by_id.setdefault((entry.kind, entry.id), []).append((entry.at, label))
                    elif entry.kind in (*STARTS_A_TURN, "failure") and not calls.is_hidden(self._source, entry):
                        entry.words = one_line(entry.words)
                        kept.append(entry)
        return self._chunks[number]


class Labels:
    """Reads each chunk at most once, and none that is far from the spans that it is asked about."""

    def __init__(self, source: Source, placed: dict[int, Placed]) -> None:
        self._source, self._placed = source, placed
        self._outlines: dict[str, list[_Outline]] = {}

    def of(self, span: Span) -> Label:
        _, agent, call_id = self._placed[span.id]
        if span.kind == "tool":
            text = self._with_id("call", call_id, span.start, agent)
            return Label(text, self._with_id("result", call_id, span.end, agent) if span.outcome == "error" else "")
        if span.kind not in ("turn", "agent"):
            return Label("", "")
        above = self._placed.get(span.parent)
        text = self._with_id("call", call_id, above.span.start, above.agent) if above and call_id else ""
        text = text or self._with_time(STARTS_A_TURN, span.start, agent, span.attributes.get(attr.PROMPT_ID))
        return Label(text, self._with_time(["failure"], span.end, agent) if span.outcome == "error" else "")

    def _of_agent(self, agent: str) -> Iterator[_Outline]:
        if agent not in self._outlines:
            self._outlines[agent] = [_Outline(self._source, file) for file in self._source.files_of(agent)]
        return iter(self._outlines[agent])

    def _with_id(self, kind: str, call_id: str, at: int, agent: str) -> str:
        # A result is shown only where its call is, since the call's tool may have been excluded since.
        if kind == "result" and all(one.with_id("call", call_id, at) is None for one in self._of_agent(agent)):
            return ""
        return next(filter(None, (one.with_id(kind, call_id, at) for one in self._of_agent(agent))), "")

    def _with_time(self, kinds: Sequence[str], at: int, agent: str, prompt_id: object = "") -> str:
        found = next(filter(None, (one.with_time(kinds, at, prompt_id) for one in self._of_agent(agent))), None)
        return found.words if found else ""

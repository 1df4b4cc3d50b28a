"""All the text of one span: its prompt or input, its result or error, and an edit as a diff."""

import difflib
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from hooktrace.claude.entries import IS_RESULT, Entry, plain
from hooktrace.text import calls
from hooktrace.text.labels import STARTS_A_TURN, Placed, nearest
from hooktrace.text.sources import Source
from hooktrace.tracing import attributes as attr

LONGEST_SECTION = 40_000
# Comparing takes time by the square of this.
MOST_LINES_COMPARED = 400
NOT_FOUND = "The transcript has no row for this span."
EDIT_FIELDS = {"Edit": ("old_string", "new_string"), "MultiEdit": ("edits",), "Write": ("content",)}


class Section(Struct):
    title: str
    text: str
    form: Literal["text", "error", "diff", "note"] = "text"
    """A note is hooktrace's own, and says why there is no text."""

    def __post_init__(self) -> None:
        if (extra := len(self.text) - LONGEST_SECTION) > 0:
            half = LONGEST_SECTION // 2
            self.text = f"{self.text[:half]}\n[… {extra:,} characters are left out …]\n{self.text[-half:]}"


def sections(source: Source, placed: dict[int, Placed], span_id: int) -> list[Section]:
    if source.problem:
        return [Section("Text", source.problem, "note")]
    one = placed[span_id]
    if one.span.kind == "wait":
        one = placed.get(one.span.parent, one)
    if one.span.kind == "tool":
        found = list(_of_call(source, one))
    elif one.span.kind in ("turn", "agent"):
        found = list(_of_run(source, one, placed))
    else:
        return _reply(source, one)
    return found or [Section("Text", NOT_FOUND, "note")]


def _of_call(source: Source, one: Placed) -> Iterator[Section]:
    if not (call := calls.find(source, one.call_id, one.span.start, one.agent)):
        return
    result, given = calls.result(source, call, one.span.end, one.agent), call.input
    diff = (result.patch if result else []) or list(_proposed_diff(call.name, given))
    for name, value in given.items():
        if not (diff and (name in EDIT_FIELDS.get(call.name, ()) or value is False)):
            yield Section(name.replace("_", " ").capitalize(), plain(value))
    if diff:
        is_applied = result and not result.is_error
        yield Section("Change" if is_applied else "Proposed change", "\n".join(diff), "diff")
    if result:
        yield Section("Error", result.text, "error") if result.is_error else Section("Result", result.text)


def _proposed_diff(tool: str, given: dict[str, Any]) -> Iterator[str]:
    if tool == "Write":
        yield from (f"+{line}" for line in plain(given.get("content", "")).splitlines())
    edits = given.get("edits") if tool == "MultiEdit" else [given] if tool == "Edit" else None
    for edit in edits if isinstance(edits, list) else ():
        if isinstance(edit, dict):
            old, new = (plain(edit.get(name, "")).splitlines() for name in EDIT_FIELDS["Edit"])
            if max(len(old), len(new)) > MOST_LINES_COMPARED:
                yield from (*(f"-{line}" for line in old), *(f"+{line}" for line in new))
            else:
                # Its first lines name the files and number the lines, neither of which is known here.
                yield from list(difflib.unified_diff(old, new, n=MOST_LINES_COMPARED, lineterm=""))[3:]


def _of_run(source: Source, one: Placed, placed: dict[int, Placed]) -> Iterator[Section]:
    span = one.span
    if prompt := by_time(source, STARTS_A_TURN, span.start, one.agent, span.attributes.get(attr.PROMPT_ID)):
        yield Section("Prompt", prompt.words)
    if span.outcome == "error" and (failure := by_time(source, ["failure"], span.end, one.agent)):
        yield Section("Error", failure.words, "error")
    responses = [it for it in placed.values() if it.span.parent == span.id and attr.RESPONSE_ID in it.span.attributes]
    if responses:
        yield from _reply(source, responses[-1])


def by_time(source: Source, kinds: Sequence[str], at: int, agent: str, prompt_id: object = "") -> Entry | None:
    found = [
        entry
        for file in source.files_of(agent)
        for number in file.near(at, 3)
        for line in file.read(number).lines()
        if not IS_RESULT.search(line[:1024])
        for entry in source.read(line)
        if entry.kind in kinds
    ]
    best = nearest(found, at, prompt_id)
    return None if best and calls.is_hidden(source, best) else best


def _reply(source: Source, one: Placed) -> list[Section]:
    response = str(one.span.attributes.get(attr.RESPONSE_ID, ""))
    found = calls.with_id(source, "reply", response, one.span.end, one.agent)
    return [Section("Reply", "\n\n".join(entry.words for entry in found))] if found else []

"""The facts of a tool call in a few words."""

from hooktrace.reports.units import duration, size
from hooktrace.store.incidents import OVERSIZED_BYTES
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.increments import number
from hooktrace.tracing.spans import Span

TIME_NOTES = {
    attr.RUN_BY_USER: "run with !",
    attr.TOOL_BACKGROUND: "in the background",
    attr.END_UNKNOWN: "end unknown",
    attr.MAY_INCLUDE_WAIT: "may include a wait for approval",
}


def call_notes(call: Span) -> list[str]:
    facts = call.attributes
    family, exit_code = facts.get(attr.COMMAND_FAMILY, "other"), facts.get(attr.EXIT_CODE)
    result_bytes = number(facts, attr.RESULT_BYTES)
    notes = [
        family != "other" and family,
        facts.get(attr.SKILL),
        f"exit code {exit_code}" if exit_code else facts.get(attr.ERROR_TYPE),
        attr.LOOP_FAILURES in facts and f"loop, failure {facts[attr.LOOP_FAILURES]}",
        attr.LINES_ADDED in facts and f"+{facts[attr.LINES_ADDED]} -{facts.get(attr.LINES_REMOVED, 0)}",
        attr.COMMIT in facts and f"commit {facts[attr.COMMIT]}",
        attr.PULL_REQUEST in facts and f"pull request #{facts[attr.PULL_REQUEST]}",
        result_bytes >= OVERSIZED_BYTES and size(result_bytes),
    ]
    return [str(note) for note in notes if note] + time_notes(call)


def time_notes(call: Span) -> list[str]:
    """What a call's length and outcome do not show."""
    notes = [text for key, text in TIME_NOTES.items() if key in call.attributes]
    if hook_ms := number(call.attributes, attr.HOOK_MS):
        notes.append(f"after {duration(hook_ms / 1000)} in hooks")
    return notes

"""How the main conversation's context grew: its size at each model call, what filled it, and its compactions."""

from bisect import bisect_left
from collections.abc import Iterable
from heapq import nlargest

from msgspec import Struct

from hooktrace.tracing import attributes as attr
from hooktrace.tracing.increments import number
from hooktrace.tracing.spans import Span

LARGEST_NAMED = 8


class Step(Struct):
    span_id: str
    tokens: int


class Filler(Struct):
    span_id: str
    name: str
    result_bytes: int
    step: int
    """The first model call that had it in its context."""


class Compaction(Struct):
    span_id: str
    trigger: str
    tokens_before: int
    tokens_after: int
    """Both are 0 where they are not known."""
    step: int


class Growth(Struct):
    window: int
    steps: list[Step]
    fillers: list[Filler]
    compactions: list[Compaction]


def growth(spans: Iterable[Span]) -> Growth:
    """A subagent has a context of its own, and only its result enters this one."""
    main = sorted((span for span in spans if not span.agent), key=lambda span: span.end)
    calls = [span for span in main if attr.RESPONSE_ID in span.attributes and span.usage and span.usage.context]
    ends = [call.end for call in calls]
    sized = [(size, span) for span in main if (size := int(number(span.attributes, attr.RESULT_BYTES)))]
    return Growth(
        int(max((number(call.attributes, attr.CONTEXT_WINDOW) for call in calls), default=0)),
        [Step(f"{call.id:016x}", call.usage.context) for call in calls if call.usage],
        [
            Filler(f"{span.id:016x}", _name(span), size, bisect_left(ends, span.end))
            for size, span in nlargest(LARGEST_NAMED, sized, key=lambda pair: pair[0])
        ],
        [
            Compaction(
                f"{span.id:016x}",
                str(event.attributes.get(attr.COMPACTION_TRIGGER, "")),
                int(number(event.attributes, attr.TOKENS_BEFORE)),
                int(number(event.attributes, attr.TOKENS_AFTER)),
                bisect_left(ends, event.at),
            )
            for span in main
            for event in span.events or ()
            if event.name == "compaction" and attr.AGENT_ID not in event.attributes
        ],
    )


def _name(call: Span) -> str:
    family = call.attributes.get(attr.COMMAND_FAMILY, "other")
    return call.subject if family == "other" else f"{call.subject}: {family}"

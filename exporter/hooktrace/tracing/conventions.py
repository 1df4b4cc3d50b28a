"""A stored span in OpenTelemetry's terms: its name, and its attributes under the GenAI conventions."""

from collections.abc import Container

from msgspec import json

from hooktrace.tracing.spans import Attributes, Content, Event, Span

NAMES = {
    "session": "session",
    "resume": "session resumed",
    "turn": "invoke_agent claude-code",
    "model": "chat {}",
    "tool": "execute_tool {}",
    "wait": "wait for user",
    "agent": "invoke_agent {}",
}
CONTENT_ATTRIBUTES = {
    "prompts": "gen_ai.input.messages",
    "replies": "gen_ai.output.messages",
    "tool_input": "gen_ai.tool.call.arguments",
    "tool_output": "gen_ai.tool.call.result",
    "errors": "exception.message",
}
CAUSE_ATTRIBUTES = ("error.type", "http.response.status_code")
# What a drawing of a trace shows. The rest of the client's events would bury these.
NOTABLE_EVENTS = ("stop_failure", "api_retry", "interrupt", "compaction", "reconciled")
ROLES = {"prompts": "user", "replies": "assistant"}


def name(span: Span) -> str:
    return NAMES[span.kind].format(span.subject)


def is_error(span: Span) -> bool:
    return span.outcome in ("error", "orphaned")


def attributes(session: str, span: Span, captured: Container[str] = CONTENT_ATTRIBUTES) -> Attributes:
    # MLflow lists attributes in this order: why it failed and what it cost come first, what all spans share last.
    result: Attributes = {"hooktrace.kind": span.kind, "hooktrace.outcome": span.outcome}
    origin, usage = span.origin, span.usage
    if span.outcome == "orphaned":
        result["error.type"] = "orphaned"
    elif span.outcome == "error":
        result |= {name: span.attributes[name] for name in CAUSE_ATTRIBUTES if name in span.attributes}
    if span.kind == "model" and usage:
        result["gen_ai.usage.input_tokens"] = usage.context
        result["gen_ai.usage.output_tokens"] = usage.output
        result["gen_ai.usage.cache_read.input_tokens"] = usage.cache_read
        result["gen_ai.usage.cache_write.input_tokens"] = usage.cache_write
        if span.cost is None:
            result["hooktrace.cost.unpriced"] = True
        else:
            result["hooktrace.cost.usd"] = span.cost
        result["gen_ai.operation.name"] = "chat"
        result["gen_ai.provider.name"] = "anthropic"
        result["gen_ai.request.model"] = result["gen_ai.response.model"] = span.subject
    elif usage:
        result["hooktrace.total.input_tokens"] = usage.context
        result["hooktrace.total.output_tokens"] = usage.output
        result["hooktrace.total.cache_read_tokens"] = usage.cache_read
        result["hooktrace.total.cache_write_tokens"] = usage.cache_write
        result["hooktrace.total.cost_usd"] = span.cost or 0.0
    if span.kind == "tool":
        result["gen_ai.operation.name"] = "execute_tool"
        result["gen_ai.tool.name"] = span.subject
        result["tool_use_id"] = span.attributes["gen_ai.tool.call.id"]
    elif span.kind in ("turn", "agent"):
        result["gen_ai.operation.name"] = "invoke_agent"
        result["gen_ai.provider.name"] = "anthropic"
        result["gen_ai.agent.name"] = span.subject or "claude-code"
    result |= span.attributes
    if origin.project:
        result["hooktrace.project"] = origin.project
    if origin.branch:
        result["vcs.ref.head.name"] = origin.branch
    for key, value in origin.tags:
        result[f"hooktrace.tag.{key}"] = value
    result["session.id"] = result["gen_ai.conversation.id"] = session
    return result | _content(span.content, captured) if span.content else result


def event_attributes(event: Event, captured: Container[str] = CONTENT_ATTRIBUTES) -> Attributes:
    return event.attributes | _content(event.content or {}, captured)


def _content(content: Content, captured: Container[str]) -> Attributes:
    return {CONTENT_ATTRIBUTES[kind]: _as_value(kind, text) for kind, text in content.items() if kind in captured}


def _as_value(kind: str, text: str) -> str:
    if kind not in ROLES:
        return text
    return json.encode([{"role": ROLES[kind], "parts": [{"type": "text", "content": text}]}]).decode()

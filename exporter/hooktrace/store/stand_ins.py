"""A span whose body is damaged is made anew from its columns, so that its trace stays whole."""

from contextlib import suppress

from msgspec import msgpack

from hooktrace.faults import Fault
from hooktrace.store import quarantine
from hooktrace.store.database import Database
from hooktrace.store.projects import name_of
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.spans import Origin, Span, trace_id
from hooktrace.tracing.usage import Usage


def for_damaged(db: Database, error: Exception, session_id: str, span_id: int) -> Span | None:
    """Quarantines the span. None if its columns are lost too."""
    quarantine.note(db, Fault.of(error, "span", session_id, f"{span_id:016x}"))
    row = db.execute(
        """SELECT session, kind, parent, spans.start, spans.end, spans.outcome, spans.model, tool, agent,
            spans.cost_usd, project, spans.branch, spans.input_tokens, spans.output_tokens, spans.cache_read_tokens,
            spans.cache_write_tokens
        FROM sessions JOIN spans ON session = sessions.key WHERE sessions.id = ? AND spans.id = ?""",
        (session_id, span_id),
    ).fetchone()
    if not row or not row[1]:
        return None
    key, kind, parent, start, end, outcome, model, tool, agent, cost, project, branch, *tokens = row
    trace = _trace_of_a_relative(db, key, span_id, parent) or trace_id(session_id)
    subject = model or tool or ("subagent" if kind == "agent" else "")
    span = Span(kind, subject, trace, span_id, parent, start, end, outcome, Origin(name_of(project), branch), agent, {})
    span.attributes[attr.DAMAGED] = True
    if kind == "model":
        span.usage, span.cost = Usage(*tokens), cost
    elif kind == "tool":
        span.attributes[attr.CALL_ID] = ""
    elif kind == "wait":
        span.attributes[attr.WAIT_REASON] = "unknown"
    if outcome == "error":
        span.attributes[attr.ERROR_TYPE] = "unknown"
    return span


def _trace_of_a_relative(db: Database, session: int, span_id: int, parent: int) -> str:
    query = """SELECT CAST(body AS BLOB) FROM spans
        WHERE session = :session AND (id = :parent OR parent = :id OR (parent = :parent AND :parent))"""
    for (body,) in db.execute(query, {"session": session, "id": span_id, "parent": parent}).fetchall():
        with suppress(Exception):
            return msgpack.decode(body, type=Span).trace
    return ""

"""Stored spans as an OTLP request."""

from collections.abc import Container, Iterable
from functools import lru_cache

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, SpanKind, Status, StatusCode, TraceFlags

from hooktrace import __version__
from hooktrace.tracing import conventions
from hooktrace.tracing.spans import Attributes, Span

SCOPE = InstrumentationScope("hooktrace", __version__)
_SAMPLED = TraceFlags(TraceFlags.SAMPLED)
_UNSET, _ERROR = Status(StatusCode.UNSET), Status(StatusCode.ERROR)


@lru_cache(256)
def _context(trace: str, span: int) -> SpanContext:
    return SpanContext(int(trace, 16), span, is_remote=False, trace_flags=_SAMPLED)


class _Resource(Resource):
    # The encoder groups by resource, and the SDK's hash serialises every attribute for each span.
    __hash__ = object.__hash__


class SpanEncoder:
    def __init__(self, resource: Attributes, captured: Container[str]) -> None:
        """Content of any other class stays behind, even if it was stored while its capture was on."""
        self._resource, self._captured = _Resource(resource), captured

    def encode(self, spans: Iterable[tuple[str, Span]]) -> bytes:
        return encode_spans([self._readable(*pair) for pair in spans]).SerializeToString()

    def _readable(self, session: str, span: Span) -> ReadableSpan:
        return ReadableSpan(
            conventions.name(span),
            _context(span.trace, span.id),
            _context(span.trace, span.parent) if span.parent else None,
            self._resource,
            conventions.attributes(session, span, self._captured),
            [Event(e.name, conventions.event_attributes(e, self._captured), e.at) for e in span.events or ()],
            [Link(_context(*link)) for link in span.links or ()],
            SpanKind.CLIENT if span.kind == "model" else SpanKind.INTERNAL,
            status=_ERROR if conventions.is_error(span) else _UNSET,
            start_time=span.start,
            end_time=span.end,
            instrumentation_scope=SCOPE,
        )

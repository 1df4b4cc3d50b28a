"""What spans can be grouped by. Each dimension is a column of the store, a report grouping and a filter of sessions.

An attribute becomes one through `group_by` in attributes.py. The store then fills the column by itself.
"""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from hooktrace.tracing import attributes as attr
from hooktrace.tracing.attributes import SPAN_ATTRIBUTES, Attribute
from hooktrace.tracing.spans import Span


class Dimension(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    """The kinds of span whose figures it splits."""
    value: Callable[[Span], object]
    """Empty or None for a span that is in no group."""
    if_empty: str = ""
    """The group of the spans with no value. Without it, a report leaves them out."""


def _of_attribute(attribute: Attribute) -> Dimension:
    key = attribute.key
    return Dimension(attribute.group_by, tuple(attribute.on.split()), lambda span: span.attributes.get(key))


def _mcp_server(span: Span) -> str:
    """As in a tool's name, which is all that a transcript has of a tool call's server."""
    name = span.attributes.get(attr.MCP_SERVER)
    return re.sub(r"[^a-zA-Z0-9_-]", "_", str(name)) if name else ""


DIMENSIONS = {
    dimension.name: dimension
    for dimension in (
        Dimension("model", ("model",), attrgetter("subject")),
        Dimension("agent", ("model", "tool"), attrgetter("agent"), "main"),
        Dimension("tool", ("tool",), attrgetter("subject")),
        Dimension("branch", ("turn", "model", "tool"), attrgetter("origin.branch"), "(none)"),
        Dimension("mcp", ("model", "tool"), _mcp_server),
        *(_of_attribute(attribute) for attribute in SPAN_ATTRIBUTES if attribute.group_by),
    )
}
GROUPINGS: dict[str, tuple[str, ...]] = dict.fromkeys(("day", "project", "session"), ("turn", "model", "tool")) | {
    name: dimension.kinds for name, dimension in DIMENSIONS.items()
}
"""What a report's rows can be, each with the kinds of span that it splits."""

"""What a model span says of its price: the terms that decide its rates, and how sure its cost is."""

import re

from hooktrace.tracing import attributes as attr
from hooktrace.tracing.spans import Span
from hooktrace.tracing.usage import Cost

# A Bedrock id names its endpoint before the vendor, as in us.anthropic.claude-x. Without one it is the region's own.
BEDROCK_ID = re.compile(r"(?:^|/)(?:([a-z-]+)\.)?anthropic\.claude-")


def bedrock_endpoint(model: str) -> str:
    """`global`, `regional`, `government` or `unknown`; empty for a name that is not Bedrock's."""
    if match := BEDROCK_ID.search(model):
        return {"global": "global", "us-gov": "government"}.get(match[1], "regional")
    return "unknown" if "inference-profile" in model or "provisioned-model" in model else ""


def set_cost(span: Span, cost: Cost | None) -> None:
    """Puts what `Prices.cost` gave on the span, in place of any earlier cost."""
    attributes = span.attributes
    span.cost = cost.total if cost else None
    if cost and attr.MISS_CAUSE in attributes:
        attributes[attr.MISS_COST] = cost.cache_miss
    else:
        attributes.pop(attr.MISS_COST, None)
    if cost and (cost.is_lower_bound or attr.USAGE_LOWER_BOUND in attributes):
        attributes[attr.COST_LOWER_BOUND] = True
    else:
        attributes.pop(attr.COST_LOWER_BOUND, None)

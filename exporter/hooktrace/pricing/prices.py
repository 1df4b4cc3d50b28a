"""What a model span costs. Pure: the span, the price list and the user's settings decide, and nothing else."""

from msgspec.structs import replace

from hooktrace.config import Price
from hooktrace.pricing.price_list import SUFFIX, Listing, Period, PriceList, Rates
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.costs import bedrock_endpoint
from hooktrace.tracing.increments import number
from hooktrace.tracing.spans import Attributes, Span
from hooktrace.tracing.usage import Cost

# What Claude Code charges.
US_INFERENCE = 1.1
SEARCH = 0.01
MOST_REMEMBERED = 256


def _own_listing(price: Price, listed: Listing | None) -> Listing:
    """What the setting leaves out follows from its `input`, or stays as listed."""

    def given(value: float | None, default: float) -> float:
        return default if value is None else value

    rates = Rates(
        price.input,
        price.output,
        given(price.cache_read, 0.1 * price.input),
        given(price.cache_write, 1.25 * price.input),
        given(price.cache_write_1h, 2 * price.input),
        given(price.web_search, SEARCH),
    )
    listed = listed or Listing([])
    return replace(
        listed,
        periods=[Period(0, 0, [(0, rates)])],
        context_window=price.context_window or listed.context_window,
        fast=price.fast_multiple or listed.fast,
    )


class _Model:
    def __init__(self, name: str, listed: Listing | None, own: Price | None) -> None:
        self.listing, self.is_own = _own_listing(own, listed) if own else listed, bool(own)
        self._endpoint = bedrock_endpoint(name)

    def multiple(self, listing: Listing, attributes: Attributes) -> float | None:
        """How many times the standard rates this call costs. None for a variant that has no known rate."""
        multiple = 1.0
        if speed := attributes.get(attr.SPEED):
            if speed != "fast" or not listing.fast:
                return None
            multiple *= listing.fast
        if geo := attributes.get(attr.INFERENCE_GEO):
            if geo != "us":
                return None
            multiple *= US_INFERENCE
        if self.is_own:
            # The user's price is that of their endpoint and tier.
            return multiple
        endpoint = attributes.get(attr.BEDROCK_ENDPOINT, self._endpoint)
        if endpoint == "regional" and not geo:
            return multiple * listing.regional if listing.regional else None
        return None if endpoint == "government" or attr.SERVICE_TIER in attributes else multiple


class Prices:
    def __init__(self, own: dict[str, Price]) -> None:
        self._own, self._list = own, PriceList()
        self._models: dict[str, _Model] = {}

    def use(self, price_list: PriceList) -> None:
        self._list, self._models = price_list, {}

    def cost(self, span: Span) -> Cost | None:
        """None where the model, or its speed, region or tier, has no known rate."""
        model = self._models.get(span.subject) or self._find(span.subject)
        usage, attributes = span.usage, span.attributes
        assert usage
        if attr.CLIENT_COST in attributes and not model.is_own:
            return Cost(number(attributes, attr.CLIENT_COST), 0.0)
        if not (listing := model.listing) or (multiple := model.multiple(listing, attributes)) is None:
            return None
        # Unattributed usage sums several calls, so its size says nothing of the long-prompt tier.
        prompt = int(number(attributes, attr.PROMPT_TOKENS)) if attr.UNATTRIBUTED in attributes else usage.context
        rates = listing.rates(span.end, prompt)
        if multiple != 1:
            rates = rates.times(multiple)
        missed = attr.MISS_TOKENS in attributes and int(number(attributes, attr.MISS_TOKENS))
        may_be_regional = attributes.get(attr.BEDROCK_ENDPOINT) == "unknown" and listing.regional != 1
        return Cost(
            rates.cost(usage),
            rates.rebuild_cost(missed, usage) if missed else 0.0,
            may_be_regional and not model.is_own,
        )

    def context_window(self, model: str) -> int:
        listing = (self._models.get(model) or self._find(model)).listing
        return listing.context_window if listing else 0

    def _find(self, name: str) -> _Model:
        if len(self._models) >= MOST_REMEMBERED:
            self._models.clear()
        own = self._own.get(name) or self._own.get(SUFFIX.sub("", name[max(0, name.rfind("claude-")) :]))
        model = self._models[name] = _Model(name, self._list.find(name), own)
        return model

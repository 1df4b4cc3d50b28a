"""List prices by provider and model name, in the form that is cached on disk."""

import re
from importlib.util import find_spec
from pathlib import Path

from msgspec import Raw, Struct, msgpack

from hooktrace import __version__
from hooktrace.tracing.spans import DAY
from hooktrace.tracing.usage import Usage

# What snapshot dates, Bedrock, Vertex AI, gateways and `[1m]` add to a name without changing its price.
SUFFIX = re.compile(r"([-@]20\d{6}|-20\d\d-\d\d-\d\d|-v\d+(:\d+)?|[-@](latest|default|thinking)|\[\w+\])+$")
# A size, as in gpt-oss-20b, marks open weights. Anyone can run those, so only a host's name says what they cost.
OPEN_WEIGHTS = re.compile(r"\db\b")
NO_PROVIDER = ""


def current_version() -> str:
    """From the name of the installer's record. importlib.metadata would take 15 ms to load, and stay in memory."""
    spec = find_spec("genai_prices")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("genai_prices")
    records = sorted(path.stem for path in Path(spec.origin).parents[1].glob("genai_prices-*-info"))
    return ", ".join([f"hooktrace {__version__}", *records])


class Rates(Struct, frozen=True, array_like=True):
    """US dollars per million tokens, and per search."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    search: float

    def times(self, factor: float) -> "Rates":
        """Speed and region change the price of tokens, and not that of a search."""
        tokens = (self.input, self.output, self.cache_read, self.cache_write, self.cache_write_1h)
        return Rates(*(rate * factor for rate in tokens), search=self.search)  # type: ignore[misc]

    def cost(self, usage: Usage) -> float:
        per_million = (
            usage.input * self.input
            + usage.output * self.output
            + usage.cache_read * self.cache_read
            + (usage.cache_write - usage.cache_write_1h) * self.cache_write
            + usage.cache_write_1h * self.cache_write_1h
        )
        return per_million / 1e6 + usage.searches * self.search

    def rebuild_cost(self, tokens: int, usage: Usage) -> float:
        """What writing `tokens` again cost beyond reading them. No more can have been rebuilt than was written."""
        if not usage.cache_write:
            return 0.0
        written = self.cost(Usage(cache_write=usage.cache_write, cache_write_1h=usage.cache_write_1h))
        return max(0.0, written - self.cost(Usage(cache_read=usage.cache_write))) * min(1, tokens / usage.cache_write)


class Period(Struct, frozen=True, array_like=True):
    since: int
    time_of_day: int
    """Nanoseconds after midnight UTC. Some vendors charge less at night."""
    tiers: list[tuple[int, Rates]]
    """Rates by the prompt size above which they apply, the first from 0."""


class Listing(Struct, frozen=True, array_like=True):
    """One model's prices."""

    periods: list[Period]
    """In order, the first from time 0."""
    context_window: int = 0
    fast: float | None = None
    """How many times the standard rates fast mode costs, where that is known."""
    regional: float | None = None
    """The same for Bedrock's regional endpoints."""

    def rates(self, at: int, prompt: int) -> Rates:
        tiers = self.periods[0].tiers
        for period in self.periods[1:]:
            if period.since <= at and period.time_of_day <= at % DAY:
                tiers = period.tiers
        rates = tiers[0][1]
        for above, dearer in tiers[1:]:
            if prompt > above:
                rates = dearer
        return rates


class Provider(Struct, array_like=True):
    names: dict[str, int]
    listings: list[Raw]


class PriceList(Struct):
    version: str = ""
    """The `current_version` that made it."""
    aliases: dict[str, str] = {}
    """The provider that a prefix such as `gemini/` stands for."""
    providers: dict[str, Raw] = {}
    """Left encoded, because a user needs only a few of some thousand models."""

    def find(self, model: str) -> Listing | None:
        """Only a whole name matches. One that merely begins like a listed name may be any other model."""
        name = model.lower()
        if "claude-" in name and (listing := self._named("anthropic", name[name.rfind("claude-") :])):
            return listing
        prefix, _, rest = name.replace(",", "/").partition("/")
        return (
            (self._named(self.aliases[prefix], rest) if prefix in self.aliases else None)
            or self._named(NO_PROVIDER, name)
            or (self._named("openrouter", name) if rest and not OPEN_WEIGHTS.search(name) else None)
        )

    def _named(self, provider_id: str, name: str) -> Listing | None:
        if provider_id not in self.providers:
            return None
        provider = msgpack.decode(self.providers[provider_id], type=Provider)
        index = provider.names.get(name, provider.names.get(SUFFIX.sub("", name)))
        return None if index is None else msgpack.decode(provider.listings[index], type=Listing)

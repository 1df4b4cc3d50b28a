"""Token counts and what they cost."""

from msgspec import Struct


class Usage(Struct, array_like=True, gc=False):
    input: int = 0
    """Uncached input. The four token types are disjoint."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour."""
    searches: int = 0

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def by_type(self) -> dict[str, int]:
        return {
            "input": self.input,
            "output": self.output,
            "cache_read": self.cache_read,
            "cache_write": self.cache_write,
        }

    def add(self, other: "Usage") -> None:
        self.input += other.input
        self.output += other.output
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write
        self.cache_write_1h += other.cache_write_1h
        self.searches += other.searches

    def beyond(self, other: "Usage") -> "Usage":
        cache_write = max(0, self.cache_write - other.cache_write)
        return Usage(
            max(0, self.input - other.input),
            max(0, self.output - other.output),
            max(0, self.cache_read - other.cache_read),
            cache_write,
            min(cache_write, max(0, self.cache_write_1h - other.cache_write_1h)),
            max(0, self.searches - other.searches),
        )


class Rates(Struct, frozen=True):
    """US dollars per million tokens, and per search."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    search: float = 0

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
        """What writing these tokens again cost beyond reading them."""
        rate = self.cache_write_1h if 2 * usage.cache_write_1h > usage.cache_write else self.cache_write
        return tokens * max(0, rate - self.cache_read) / 1e6


class PriceCard(Struct, frozen=True):
    tiers: list[tuple[int, Rates]]
    """Rates by the context size above which they apply, the first from 0."""
    context_window: int = 0

    def rates(self, context: int) -> Rates:
        chosen = self.tiers[0][1]
        for above, rates in self.tiers:
            if context > above:
                chosen = rates
        return chosen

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


class Cost(Struct, gc=False):
    """In US dollars."""

    total: float
    cache_miss: float
    """What rebuilding the cache cost beyond reading it, which is a part of the total."""
    is_lower_bound: bool = False
    """The rate may have been higher."""

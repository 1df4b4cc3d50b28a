"""The figures of a report's row."""

from msgspec import Struct

from hooktrace.store.sums import Work


class Totals(Struct):
    key: str = ""
    turns: int = 0
    failed_turns: int = 0
    model_calls: int = 0
    unpriced_calls: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0
    usage_gaps: int = 0
    cost_gaps: int = 0
    result_bytes: int = 0
    lines_added: int = 0
    lines_removed: int = 0
    commits: int = 0
    pull_requests: int = 0

    @classmethod
    def of_work(cls, key: str, work: Work) -> "Totals":
        return cls(key, *(getattr(work, "turn_seconds" if name == "seconds" else name) for name in FIGURES))

    def add(self, other: "Totals") -> None:
        for name in FIGURES:
            setattr(self, name, getattr(self, name) + getattr(other, name))


FIGURES = Totals.__struct_fields__[1:]


def columns(of_turns: bool) -> str:
    """SQL for the figures. Time is that of turns, where turns can be split, and else that of calls."""
    sources = (
        {"seconds": "turn_seconds"} if of_turns else {"seconds": "call_seconds", "turns": "0", "failed_turns": "0"}
    )
    return ", ".join(f"coalesce(sum({sources.get(name, name)}), 0)" for name in FIGURES)

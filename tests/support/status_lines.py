"""The status line's input, with the fields that client 2.1.358 gives it."""

from hooktrace.demo.script import RECORDED_FOLDER, Step
from hooktrace.tracing.spans import MILLISECOND, SECOND


def status_line(author, five_hour=None, seven_day=None, cost=0, api_ms=None, folder=RECORDED_FOLDER):
    """A window is its percentage and its reset. With the `api_ms` of the last one, no response lies between them."""
    author.now += 10 * MILLISECOND
    windows = {"five_hour": five_hour, "seven_day": seven_day}
    payload = {
        "session_id": author.session,
        "transcript_path": f"{folder}/{author.file}.jsonl",
        "cwd": author.cwd,
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "cost": {"total_cost_usd": cost, "total_api_duration_ms": api_ms or author.now // MILLISECOND % 10**9},
        "context_window": {"context_window_size": 200_000, "current_usage": None, "used_percentage": 12},
    }
    limits = {name: {"used_percentage": one[0], "resets_at": one[1] // SECOND} for name, one in windows.items() if one}
    author.append(Step(author.now, payload | ({"rate_limits": limits} if limits else {})))
    return author

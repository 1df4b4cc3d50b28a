"""Holds made-up transcript rows to those that real clients wrote."""

import json
from functools import cache

from tests.support.golden import FIXTURES

# What 2.1.358 writes in only one mode, and only in the main conversation.
ONLY_IN = {"api_error": "sdk-cli", "turn_duration": "cli", "call-started": "cli"}
# Real fields that no recording happens to have.
SEEN_ELSEWHERE = {
    "assistant": {
        # With a subscription's limit.
        *("apiError", "quotaLimits"),
        # After a skill or an MCP tool.
        *("attributionSkill", "attributionMcpServer"),
        # From the real API, which the scripted one does not imitate in these.
        *("message.diagnostics", "message.usage.iterations", "message.usage.speed", "message.usage.inference_geo"),
    },
    "user": {"message.content.source"},
    # The client asks for no title while its nonessential traffic is off, as in the recordings.
    "ai-title": {"type", "sessionId", "timestamp", "aiTitle"},
}
OPENED = ("message", "message.usage", "message.content", "compactMetadata", "error")


def kind_of(row):
    return row.get("subtype") or row["type"]


def fields(value, path=""):
    for part in value if isinstance(value, list) else [value]:
        for name, inner in part.items() if isinstance(part, dict) else ():
            yield path + name
            if path + name in OPENED:
                yield from fields(inner, f"{path}{name}.")


@cache
def recordings():
    """The rows of each recorded transcript."""
    files = [*FIXTURES.glob("sessions/*/*/projects/**/*.jsonl"), *FIXTURES.glob("transcripts/**/*.jsonl")]
    return [list(map(json.loads, file.read_bytes().splitlines())) for file in files]


@cache
def _vocabulary():
    known = {kind: set(names) for kind, names in SEEN_ELSEWHERE.items()}
    for row in (row for rows in recordings() for row in rows):
        known.setdefault(kind_of(row), set()).update(fields(row))
    return known


def assert_real(row, entrypoint, agent, version="2.1.358"):
    kind = kind_of(row)
    assert kind in _vocabulary(), f"no recording has a row of the kind {kind}"
    # Any row of a subagent has its id.
    unknown = set(fields(row)) - _vocabulary()[kind] - {"agentId"}
    assert not unknown, f"no recorded {kind} row has {unknown}: record one, or add it to SEEN_ELSEWHERE"
    if version == "2.1.358" and kind in ONLY_IN:
        assert (entrypoint, agent) == (ONLY_IN[kind], ""), f"2.1.358 writes {kind} only in a {ONLY_IN[kind]} main file"
    if kind == "assistant":
        assert len(row["message"]["content"]) == 1, "the client writes a row for each block of a response"

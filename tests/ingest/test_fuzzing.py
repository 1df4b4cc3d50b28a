"""Real payloads and rows, damaged at random, never stop the pipeline or break a trace."""

import json
from random import Random

import pytest

from hooktrace.delivery import exposition, snapshot
from hooktrace.delivery.otlp_spans import SpanEncoder
from hooktrace.demo.script import load_recording
from hooktrace.store import sessions
from hooktrace.tracing.conventions import CONTENT_ATTRIBUTES
from tests.support.expectations import whole_traces
from tests.support.golden import FIXTURES
from tests.support.pipeline import write_spool

ODD_VALUES = [
    *(None, True, -1, 0, 1.5, 10**30, 1e308, 2**63, "", "x" * 5000, "\ud83d", "\0", "../..", "/dev/zero", "mcp__"),
    *("/", "/.jsonl", "/a/*/**.jsonl", "0001-01-01T00:00:00", "9999-12-31T23:59:59Z", "2027-01-02T09:00:00", "Skill"),
    *([], [None], [[]], {}, {"type": None}, [{"type": "tool_use"}], [{"type": "tool_result", "is_error": True}]),
]


def damage_value(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        value = value.copy()
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.15:
            del value[key]
        else:
            value[key] = damage_value(value[key], random)
        return value
    return random.choice(ODD_VALUES)


def damage(line, random):
    if random.random() < 0.75:
        value = json.loads(line)
        for _ in range(random.randint(1, 4)):
            value = damage_value(value, random)
        return json.dumps(value).encode() + b"\n"
    start = random.randrange(len(line))
    return (
        line[:start]
        + random.choice((b"", b"\\", b'"', b"\xff", b"\\u", b"{"))
        + line[start + random.choice((0, 1, 900)) :]
    )


@pytest.mark.parametrize("seed", range(6))
def test_damaged_input(pipeline, seed):
    random = Random(seed)
    for folder in sorted(FIXTURES.glob("sessions/*/*")):
        one = pipeline(capture=dict.fromkeys(CONTENT_ATTRIBUTES, seed % 2 == 0))
        for step in load_recording(folder):
            line = step.line(one.claude)
            line = damage(line, random) if random.random() < 0.5 else line
            if step.file:
                (one.claude / step.file).parent.mkdir(parents=True, exist_ok=True)
                with (one.claude / step.file).open("ab") as file:
                    file.write(line)
            else:
                write_spool(one.home, one.header + line, step.at)
            one.now = step.at
        one.settle().pass_time(200)
        assert "internal_error" not in one.metric("dropped_total")
        assert not any(one.home.spool.iterdir())
        for session in one.sessions():
            whole_traces([span | {"outcome": ""} for span in session["spans"]])
        stored = [(s.id, span) for s in sessions.search(one.db) for span in sessions.spans(one.db, s.key)]
        SpanEncoder({}, CONTENT_ATTRIBUTES).encode(stored)
        exposition.render(snapshot.take(one.db, one.home, one.now), "")

        if one.claude.exists():
            imported = pipeline()
            assert "internal_error" not in imported.backfill(one.claude).drops
            for session in imported.sessions():
                whole_traces(session["spans"])

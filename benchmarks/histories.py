"""Folders of transcripts in the shape of real ones, with their row types and fields."""

import argparse
import json
import re
import uuid
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from hooktrace.demo.invention import Plan, invent_session
from hooktrace.tracing.spans import HOUR, SECOND

TEMPLATES = 120
TEMPLATE_DAY = date(2026, 1, 1)
# Source code has the newlines, quotes and backslashes that tool output has.
TEXT = Path(argparse.__file__).read_text() * 4
REST_OF_USAGE = {
    "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
    "service_tier": "standard",
    "inference_geo": "",
    "speed": "standard",
}


class Shape(NamedTuple):
    text: float
    """Scales the length of replies, tool inputs and reminders. Without any, a row has no reminder after it."""
    result: int
    """The usual length of a tool's result."""
    source: str = TEXT


# About 220 spans to the megabyte, and 160.
USUAL, WORDY = Shape(1, 1200), Shape(1.2, 1950)
# Results with nothing escaped in them are what `json.loads` reads fastest.
LARGE_RESULTS = Shape(0, 2500, re.sub(r"\W", " ", TEXT))
BARE = Shape(0, 0)


def _text(random: Random, usual: int, source: str = TEXT) -> str:
    start = random.randrange(len(source) // 4)
    return source[start : start + int(usual * random.lognormvariate(0, 1.2))]


def _fleshed_out(row: dict[str, Any], random: Random, shape: Shape) -> list[dict[str, Any]]:
    def text(usual: int) -> str:
        return _text(random, int(usual * shape.text))

    row = json.loads(json.dumps(row)) | {"userType": "external", "entrypoint": "cli"}
    message = row.get("message", {})
    if usage := message.get("usage"):
        split = {"ephemeral_5m_input_tokens": usage["cache_creation_input_tokens"], "ephemeral_1h_input_tokens": 0}
        usage |= {"cache_creation": split}
        usage |= REST_OF_USAGE | {"iterations": [usage | {"type": "message"}]}
    for block in message.get("content", []) if isinstance(message.get("content"), list) else []:
        if block["type"] == "tool_use":
            block["input"] = {"command": text(150)}
        elif block["type"] == "text" and usage:
            block["text"] = text(200)
        elif block["type"] == "tool_result" and not block.get("is_error"):
            block["content"] = row["toolUseResult"]["stdout"] = _text(random, shape.result, shape.source)
    if row["type"] != "user" or random.random() > shape.text:
        return [row]
    common = {
        name: row[name] for name in ("parentUuid", "uuid", "timestamp", "cwd", "sessionId", "version", "gitBranch")
    }
    reminder = common | {"type": "attachment", "attachment": {"type": "reminder", "content": text(400)}}
    return [row, reminder, {"type": "last-prompt", "lastPrompt": text(60), "sessionId": row["sessionId"]}]


def _template(number: int, shape: Shape) -> tuple[str, dict[str, bytes]]:
    random = Random(number)
    start = (
        int(datetime.combine(TEMPLATE_DAY, datetime.min.time(), UTC).timestamp()) * SECOND
        + random.randrange(7, 18) * HOUR
    )
    storm = ((start + 120 * SECOND, start + 200 * SECOND, 429),) if number % 60 == 0 else ()
    # Mostly short sessions, with a long tail.
    turns = min(150, 1 + int(random.lognormvariate(2.3, 1)))
    script = invent_session(random, start, Plan(turns, pace=3, failures=storm))
    files: dict[str, list[str]] = defaultdict(list)
    for step in script:
        # ccusage does not read the client's own totals, so the two could not agree on them.
        if step.file and step.record["type"] != "cost-state":
            files[step.file] += [
                json.dumps(row, separators=(",", ":")) + "\n" for row in _fleshed_out(step.record, random, shape)
            ]
    return script[0].record["session_id"], {name: "".join(lines).encode() for name, lines in files.items()}


def write(claude_folder: Path, sessions: int, shape: Shape = USUAL) -> int:
    """Spreads the sessions over the past year, and returns their bytes."""
    templates, total = [_template(number, shape) for number in range(min(sessions, TEMPLATES))], 0
    for number in range(sessions):
        old, files = templates[number % TEMPLATES]
        new, day = (
            str(uuid.UUID(int=Random(number).getrandbits(128))),
            date.today() - timedelta(1 + number * 364 // sessions),
        )
        changes = {old: new, f'"{TEMPLATE_DAY}T': f'"{day}T'} | {
            prefix: f"{prefix}{number}x" for prefix in ('"msg_', '"req_', '"uuid":"')
        }
        for name, data in files.items():
            for before, after in changes.items():
                data = data.replace(before.encode(), after.encode())
            path = claude_folder / name.replace(old, new)
            path.parent.mkdir(parents=True, exist_ok=True)
            total += path.write_bytes(data)
    return total

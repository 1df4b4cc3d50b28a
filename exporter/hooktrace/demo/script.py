"""A session as a list of things that the client does, and how a recording becomes one."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from hooktrace.tracing.spans import MILLISECOND, SECOND

RECORDED_FOLDER = "/home/dev/.claude"


class Step(NamedTuple):
    at: int
    record: dict[str, Any]
    file: str = ""
    """Where the record is appended, below Claude Code's folder. With none, it is a hook's payload."""

    def line(self, claude_folder: Path) -> bytes:
        record = self.record
        if path := record.get("transcript_path"):
            record = record | {"transcript_path": path.replace(RECORDED_FOLDER, str(claude_folder), 1)}
        return json.dumps(record, separators=(",", ":")).encode() + b"\n"

    def append(self, claude_folder: Path) -> None:
        path = claude_folder / self.file
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(self.line(claude_folder))


Script = list[Step]


def timestamp(at: int) -> str:
    return datetime.fromtimestamp(at // SECOND, UTC).strftime("%Y-%m-%dT%H:%M:%S") + f".{at // MILLISECOND % 1000:03}Z"


def _time_of(row: dict[str, Any]) -> int:
    return round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000) * MILLISECOND if "timestamp" in row else 0


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def load_recording(folder: Path) -> Script:
    """From `hooks.jsonl` and `projects/`."""
    hooks = [Step(hook["at_ns"], hook["payload"]) for hook in _records(folder / "hooks.jsonl")]
    rows = []
    for path in sorted([*folder.glob("projects/**/*.jsonl"), *folder.glob("projects/**/*.meta.json")]):
        # A fork's file, with its older rows, appears only when the fork starts.
        at = min((hook.at for hook in hooks if hook.record["session_id"] in str(path)), default=hooks[0].at)
        for row in _records(path):
            at = max(at, _time_of(row))
            rows.append(Step(at, row, str(path.relative_to(folder))))
    return sorted(hooks + rows, key=lambda step: step.at)


def starting_at(script: Script, start: int) -> Script:
    shift = start - script[0].at
    return [
        Step(
            at + shift,
            record | {"timestamp": timestamp(_time_of(record) + shift)} if "timestamp" in record else record,
            file,
        )
        for at, record, file in script
    ]

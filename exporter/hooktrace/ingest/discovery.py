"""Finds the sessions in folders of transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from hooktrace.claude import transcript_files
from hooktrace.claude.decoding import decode
from hooktrace.errors import HooktraceError
from hooktrace.system import processes


class SessionFiles(NamedTuple):
    began: float
    session_id: str
    files: dict[str, str]
    """Paths by agent."""


class _RunningClient(msgspec.Struct, rename="camel"):
    pid: int = 0
    session_id: str = ""


def _transcripts_under(path: Path) -> Iterator[str]:
    if path.is_file():
        yield str(path)
    elif not path.is_dir():
        raise HooktraceError(f"{path} does not exist.")
    for parent, folders, names in os.walk(path):
        # A subagent's file is found through its session's.
        folders[:] = [name for name in folders if name != "subagents"]
        yield from (f"{parent}/{name}" for name in names if name.endswith(".jsonl"))


def find(paths: list[Path], since: int, longest_line: int) -> list[SessionFiles]:
    """Oldest first, so that a session comes before the forks that copy its rows."""
    found: dict[str, SessionFiles] = {}
    beside: list[tuple[str, str, str]] = []
    for path in sorted({file for root in paths for file in _transcripts_under(root.absolute())}):
        row = transcript_files.first_row(path, longest_line)
        if not (row and row.timestamp):
            # Among real transcripts there are files with only a title or a snapshot.
            if any(path == str(root.absolute()) for root in paths):
                raise HooktraceError(f"{path} has no line that is a row of a Claude Code transcript.")
            continue
        name = Path(path).stem
        if name.startswith("agent-"):
            beside.append((row.session_id, name.removeprefix("agent-"), path))
            continue
        # Older clients leave the first session's id in the rows that a new one copies.
        session_id = name if len(name) == len(row.session_id) == 36 else row.session_id
        other = found.get(session_id)
        if not other or transcript_files.size_of(other.files[""]) < transcript_files.size_of(path):
            found[session_id] = SessionFiles(
                row.timestamp.timestamp(), session_id, {"": path} | transcript_files.agent_files(path)
            )
    for session_id, agent, path in beside:
        found.setdefault(session_id, SessionFiles(0, session_id, {})).files[agent] = path
    recent = [session for session in found.values() if not since or _last_written(session) >= since]
    return sorted(recent, key=lambda session: session[:2])


def _last_written(session: SessionFiles) -> int:
    return max(Path(path).stat().st_mtime_ns for path in session.files.values())


def running_sessions(claude_folder: Path) -> set[str]:
    """The client keeps a file for each of its processes."""
    decoder = msgspec.json.Decoder(_RunningClient)
    running = set()
    for file in claude_folder.glob("sessions/*.json"):
        try:
            client = decode(decoder, file.read_bytes())
            if client and processes.has_run_since(client.pid, file.stat().st_mtime + 1):
                running.add(client.session_id)
        except (OSError, ValueError):
            continue
    return running

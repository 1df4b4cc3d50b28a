"""Notes that wait for a session's next tool result, stop or prompt."""

import time
from contextlib import suppress
from typing import Any

import msgspec

from hooktrace.answering import folder, require_enabled
from hooktrace.answering.decisions import Via
from hooktrace.answering.record import record
from hooktrace.claude.catalogue import NOTE_EVENT
from hooktrace.errors import HooktraceError
from hooktrace.home import Home

# The client passes on 10,000 characters of a hook's output, and saves the rest to a file.
MOST_CHARACTERS = 8000
MOST_NOTES = 10
LEAD = "A note that the user left for this session through hooktrace:\n"


class Note(msgspec.Struct):
    id: str
    session_id: str
    text: str
    via: Via


def pending(home: Home, session_id: str = "") -> list[Note]:
    """Each session's oldest first."""
    found = []
    for file in folder.files(home, "note", session_id):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            found.append(msgspec.json.decode(file.read_bytes(), type=Note))
    return found


def leave(home: Home, session_id: str, text: str, via: Via) -> None:
    """For a session that is open."""
    require_enabled(home)
    if not folder.SESSION_ID.fullmatch(session_id):
        raise HooktraceError("This session's id is not one of Claude Code's, so it cannot get notes.")
    if not (text := text.strip()):
        raise HooktraceError("The note is empty.")
    texts = [text, *(note.text for note in pending(home, session_id))]
    if len(texts) > MOST_NOTES or sum(map(len, texts)) > MOST_CHARACTERS:
        raise HooktraceError(f"At most {MOST_NOTES} notes, of {MOST_CHARACTERS} characters in all, can be pending.")
    note = Note(f"{time.time_ns()}-{folder.new_id()}", session_id, text, via)
    folder.draft(home, session_id, msgspec.json.encode(note)).rename(home.answers / f"{session_id}.{note.id}.note")
    record(home, NOTE_EVENT, session_id, "left", via)


def deliver(home: Home, session_id: str, event: str) -> dict[str, Any] | None:
    """The output of a hook that hands over the session's notes. No other hook gets them."""
    notes = [msgspec.json.decode(data, type=Note) for data in folder.take(folder.files(home, "note", session_id))]
    if not notes:
        return None
    for note in notes:
        record(home, NOTE_EVENT, session_id, "delivered", note.via)
    text = "\n\n".join(LEAD + note.text for note in notes)
    if event == "Stop":
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

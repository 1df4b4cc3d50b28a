"""`tool` spans for the shell commands that the user runs with `!`."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import processes, runs, tools, turns
from hooktrace.tracing.observations import ShellEnded, ShellTyped
from hooktrace.tracing.state import Fold, ToolCall


def typed(fold: Fold, seen: ShellTyped) -> None:
    session = fold.session
    if seen.id not in session.finished:
        name = "" if fold.rules.hides_tool("Bash") else "Bash"
        call = session.typed_shell = ToolCall(seen.id, name, "", "", "", 0, seen.at, False)
        call.command, call.checksum, call.content = seen.command, seen.checksum, seen.content if name else None
        call.facts = {attr.RUN_BY_USER: True, attr.DECIDED_BY: "person"}


def ended(fold: Fold, seen: ShellEnded) -> None:
    session = fold.session
    call, session.typed_shell = session.typed_shell, None
    if not call or call.id in session.finished or call.id in session.tools:
        return
    turns.close_if_over(fold, seen)
    if seen.prompt_id and not session.open_turn:
        # Newer clients let the model answer the output, and count the command as part of that turn.
        turn = runs.open_turn(fold, call.start, seen.prompt_id)
        turn.in_transcript, turn.last, turn.attributes[attr.TURN_SOURCE] = True, seen.at, "shell"
        session.conversation("").ready_at = seen.at
    parent = session.open_turn or processes.ensure_open(fold, call.start)
    call.trace, call.parent, call.end = parent.trace, parent.id, seen.at
    call.outcome, call.by_person = "error" if seen.has_failed else "ok", False
    if seen.content and call.name:
        call.content = seen.content | (call.content or {})
    session.tools[call.id] = call
    tools.finish(fold, call)

"""Splits a tool call's time into the user's hooks before it, its own work, and time of which that is not known.

Hooks that print nothing leave no record, so their time shows only as a pause between two things that are recorded.
"""

from hooktrace.tracing import runs
from hooktrace.tracing.call_facts import EDIT_TOOLS
from hooktrace.tracing.spans import MILLISECOND, SECOND
from hooktrace.tracing.state import Session, ToolCall
from hooktrace.tracing.timeline import HOOK
from hooktrace.tracing.waits import QUESTION_TOOLS, SHORTEST_WAIT, for_a_person

# The client's own steps between two events take less than this.
SHORTEST_HOOK = 250 * MILLISECOND
# These tools work on local files, and are done in moments.
QUICK_TOOLS = frozenset({*EDIT_TOOLS, "NotebookEdit", "Read", "Glob", "LS", "TodoWrite"})
LONGEST_QUICK = 10 * SECOND
# The client's default time limit for a command.
LONGEST_USUAL = 120 * SECOND
# These wait for other work by design.
WAITING_TOOLS = frozenset({"Agent", "Task", "TaskOutput", "BashOutput", "Skill", "Sleep", *QUESTION_TOOLS})
NEVER_ASKING_MODES = ("bypassPermissions", "dontAsk")


def take_hooks_off(session: Session, call: ToolCall) -> int:
    """Moves the start of a call that has ended to where its PreToolUse hooks were done. Returns their time."""
    asked = [wait.start for wait in for_a_person(call)]
    if not asked and (call.name in QUESTION_TOOLS or call.by_person):
        # A person was asked at some time that is not known.
        return 0
    if call.execution_ms is not None:
        began = min([call.end - round(call.execution_ms * MILLISECOND), *asked])
    elif asked or call.approved_at:
        began = min(asked or [call.approved_at])
    elif call.outcome == "denied" and call.certainty:
        began = call.end
    else:
        return 0
    start, began = call.start, min(began, call.end)
    if began - start < SHORTEST_HOOK:
        return 0
    call.start = began
    # In auto mode the pause also holds the classifier's request, and nothing tells the two apart.
    if call.mode == "auto":
        return 0
    runs.spend(session, call.agent, HOOK, start, began)
    return began - start


def after_hooks(session: Session, agent: str, at: int) -> None:
    """The client has gone on, so the PostToolUse hooks of its last call are done."""
    conversation = session.conversation(agent)
    since, conversation.hook_at = conversation.hook_at, 0
    if since and at - since >= SHORTEST_HOOK:
        runs.spend(session, agent, HOOK, since, at)


def may_include_wait(call: ToolCall) -> bool:
    """For a call that no hook timed. Older transcripts, and those of subagents, do not say when one was approved."""
    if call.execution_ms is not None or call.approved_at or call.by_person is False or call.name in WAITING_TOOLS:
        return False
    length = call.end - call.start
    if call.by_person:
        return length >= SHORTEST_WAIT and call.outcome != "denied"
    is_long = length > (LONGEST_QUICK if call.name in QUICK_TOOLS else LONGEST_USUAL)
    return is_long and call.mode not in NEVER_ASKING_MODES

"""What a tool call did, gathered from whichever source says it: see the attributes of `tool` spans."""

import re

from hooktrace.tracing import attributes as attr
from hooktrace.tracing.observations import Command, ToolEnded
from hooktrace.tracing.spans import Attributes
from hooktrace.tracing.state import ToolCall

EDIT_TOOLS = ("Edit", "MultiEdit", "Write")
# As git, gh and glab print them. Older clients, and subagents' transcripts, have no other record.
PRINTED_COMMIT = re.compile(r"^\[[^\n\]]{1,300} ([0-9a-f]{7,40})\] ", re.MULTILINE)
PRINTED_PULL_REQUEST = re.compile(r"^https?://\S+/(?:pull|merge_requests)/(\d{1,9})\s*$", re.MULTILINE)
NOTHING_COMMITTED = re.compile(
    r"(?:nothing|no changes) (?:added )?to commit(?!, working tree clean)|^fatal: ", re.MULTILINE
)


def take(call: ToolCall, seen: ToolEnded) -> None:
    facts = call.facts
    if seen.result_bytes is not None:
        facts[attr.RESULT_BYTES] = seen.result_bytes
    if seen.decided_by and not (seen.hook and attr.DECIDED_BY in facts):
        facts[attr.DECIDED_BY] = seen.decided_by
    if command := call.command:
        is_sure = seen.hook or seen.exit_code or not command.may_hide_exit
        if seen.exit_code is not None and is_sure:
            facts.setdefault(attr.EXIT_CODE, seen.exit_code)
        if command.commits or command.opens_pull_request:
            call.facts = facts = _printed(command, seen) | facts
    if seen.facts:
        facts |= seen.facts


def _printed(command: Command, seen: ToolEnded) -> Attributes:
    facts: Attributes = {}
    # A commit stands even if a later command of the same call fails.
    if command.commits and (commits := PRINTED_COMMIT.findall(seen.output)):
        facts[attr.COMMITTED], facts[attr.COMMIT] = True, commits[-1]
    elif command.is_quiet and seen.exit_code == 0 and not NOTHING_COMMITTED.search(seen.output):
        facts[attr.COMMITTED] = True
    # gh prints the address of a pull request that was already open, too.
    is_new = command.opens_pull_request and "already exists" not in seen.output
    if is_new and (opened := PRINTED_PULL_REQUEST.search(seen.output)):
        facts[attr.PULL_REQUEST] = opened[1]
    return facts


def finish(call: ToolCall, was_asked: bool) -> Attributes:
    """`was_asked` says that a person was seen to take their time over the permission."""
    facts = call.facts
    if call.command:
        facts[attr.COMMAND_FAMILY] = call.command.family
    elif call.estimated_lines and call.outcome == "ok" and attr.LINES_ADDED not in facts:
        facts[attr.LINES_ADDED], facts[attr.LINES_REMOVED] = call.estimated_lines
        facts[attr.LINES_ESTIMATED] = True
    if call.mode:
        facts[attr.PERMISSION_MODE] = call.mode
    if call.waits and call.waits[-1].from_outside:
        facts[attr.DECIDED_BY] = "person"
    elif attr.DECIDED_BY not in facts:
        if was_asked or call.by_person:
            facts[attr.DECIDED_BY] = "person"
        elif call.by_person is False or (call.mode == "bypassPermissions" and call.outcome == "ok"):
            facts[attr.DECIDED_BY] = "rule"
    return facts

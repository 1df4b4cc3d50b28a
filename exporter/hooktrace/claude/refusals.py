"""Tells a refused or cut-off tool call from a failed one. Most clients say which only in the words of the result."""

import re

from msgspec import Raw

from hooktrace.claude.rows import Row
from hooktrace.tracing.spans import Outcome

# A result is a string, or a list of blocks. A command that ran can print anything, so only the first words count.
_START = rb'(?:\[\s*\{(?:[^{}]{0,40}?,)?\s*"text":\s*)?"(?:<tool_use_error>)?(?:Error: )?(?!Exit code )'
_FIRST_LINE = rb"(?:[^\\]|\\[^n])*?"
_BY_PERSON = (
    rb"The user doesn't want to ",
    rb"The agent proposed a plan that was rejected",
    rb"(?:User rejected tool use|Tool use rejected)",
)
_BY_RULE = (
    # Nobody was there to ask, so the result is the question, or the reason for asking.
    rb"Claude requested permissions ",
    rb"(?:(?:Exit|Enter) plan mode|Answer questions)\?",
    rb"Execute (?:skill|slash command): ",
    rb"This (?:\w+ )?command (?:contains multiple operations|uses shell operators)",
    rb"(?:This|\w+|Compound) command" + _FIRST_LINE + rb" requires? approval",
    _FIRST_LINE + rb"(?: requires? (?:manual|explicit) approval| was blocked\. For security)",
    rb"(?:Command|jq command|Git commit message) (?:contains|appears to be|accesses) ",
    rb'(?:Contains [a-z_]+"|Contains (?:brace|shell|backslash|control|zsh) )',
    rb"(?:Unhandled node type: |Dangerous \w+ operation)",
    # A rule of the settings, a mode or a classifier.
    rb"Permission (?:to (?:use|read|edit)|for this) ",
    rb"File is in a directory that is (?:denied|ignored) by ",
    rb"(?:Skill|Slash command) execution blocked by permission rules",
    rb"(?:Denied by |MCP tool \S+ has been denied|\w+ denied access to |Tool permission request failed)",
    # One of the user's hooks. One that gives its own reason cannot be told from a failure.
    rb"(?:PreToolUse:\S+ hook (?:blocking )?error|\S+ operation blocked by hook|Blocked by hook)",
    rb"(?:Hook PreToolUse:\S+ denied|Execution stopped by (?:PreToolUse )?hook)",
)
_CANCELLED = (
    rb"(?:Interrupted by user|User aborted|Permission prompt was aborted)",
    rb"(?:Sibling tool call errored|Cancelled: parallel tool call|Streaming fallback - )",
)
BY_PERSON, BY_RULE, CANCELLED = (
    re.compile(_START + b"(?:%b)" % b"|".join(phrases)) for phrases in (_BY_PERSON, _BY_RULE, _CANCELLED)
)
_NAMES_HOOK = re.compile(
    r"(?:<tool_use_error>|Error: )*(?:(?:Hook )?PreToolUse:|Blocked by hook|Execution stopped|\S+ operation blocked)"
)
_CLASSIFIER_OPENINGS = ("Permission for this action has been denied", "Permission for this action was denied")
# These come before or after what the command had printed.
CUT_OFF = re.compile(rb"\[Request interrupted by user|This command was cut off|<error>Command was aborted before")


def judge(row: Row, result: Raw) -> tuple[Outcome, bool | None]:
    """The outcome of a call whose result is marked as an error, and whether it was a person who refused it."""
    text = memoryview(result)
    opening, ending = bytes(text[:512]), bytes(text[-128:])
    by_person = True if BY_PERSON.match(opening) else False if BY_RULE.match(opening) else None
    was_cut_off = (CUT_OFF.search(opening) or CUT_OFF.search(ending)) and b"Command timed out" not in opening
    if row.tool_call_ended == "stopped_during_run" or was_cut_off or CANCELLED.match(opening):
        return "interrupted", by_person
    return "denied" if row.tool_denial_kind or by_person is not None else "error", by_person


def decider(refusal: str, by_person: bool) -> str:
    """Who refused, by the first line of the refusal."""
    if by_person:
        return "person"
    if _NAMES_HOOK.match(refusal):
        return "hook"
    return "classifier" if refusal.startswith(_CLASSIFIER_OPENINGS) else "rule"

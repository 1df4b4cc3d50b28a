"""What the text of a `user` row is. The client writes much in the user's name that the user never typed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooktrace.claude.rows import Block

INTERRUPT = re.compile(r"\[Request interrupted by user[^\]]*\]?")
STOP_FEEDBACK = ("Stop hook feedback:", "SubagentStop hook feedback:")
CAVEATS = ("<local-command-caveat>", "Caveat: The messages below")
# The model is not asked about these. 1.0 clients do not mark them as `isMeta`.
_NOT_PROMPTS = re.compile(
    r"<(?:local-command-|bash-(?:input|stdout|stderr)>|user-memory-input>|background-task-(?:input|output)>)"
    r"|Caveat: The messages below|This session is being continued from a previous conversation"
    r"|\S+ operation (?:feedback|blocked by hook):"
    # Some clients repeat this command as typed, before the row that names it.
    r"|/compact(?:\s|$)"
)
# The client and the IDE put these beside a prompt, or in rows of their own.
_CONTEXT = re.compile(r"\s*<(system-reminder|ide_[a-z_]+|(?:user-prompt-submit|session-start|post-tool-use)-hook)>")
_TAG = re.compile(r"<([a-z-]+)[ >]")
_SOURCES = {
    "task-notification": "task_notification",
    "bash-notification": "task_notification",
    "agent-notification": "task_notification",
    "teammate-message": "teammate",
}


def _start_of(block: Block) -> str:
    """Left as JSON, so a line break is still a backslash and an n."""
    return bytes(memoryview(block.text)[1:-1][:512]).decode(errors="replace")


def first_words(content: str | list[Block]) -> str:
    if isinstance(content, str):
        return content[:512]
    return next((_start_of(block) for block in content if len(block.text)), "")


def source_of(opening: str) -> str:
    """What began a turn, where it was not the user."""
    return _SOURCES.get(tag[1], "") if (tag := _TAG.match(opening)) else ""


def is_interrupt(content: str | list[Block]) -> bool:
    if isinstance(content, str):
        return bool(INTERRUPT.match(content))
    return any(block.type == "text" and INTERRUPT.match(_start_of(block)) for block in content)


def is_prompt(content: str | list[Block]) -> bool:
    """Whether any part of it asks the model something. An image alone does."""
    if isinstance(content, str):
        return _asks(content[:512], content[-64:])
    return any(
        block.type != "text" or _asks(_start_of(block), bytes(memoryview(block.text)[-64:-1]).decode(errors="replace"))
        for block in content
    )


def _asks(opening: str, ending: str) -> bool:
    if mark := INTERRUPT.match(opening):
        # 1.0 clients join what is typed next to the mark.
        return bool(opening[mark.end() :].replace("\\n", "").strip())
    if context := _CONTEXT.match(opening):
        return not ending.replace("\\n", "").rstrip().endswith(f"</{context[1]}>")
    return bool(opening) and not _NOT_PROMPTS.match(opening)

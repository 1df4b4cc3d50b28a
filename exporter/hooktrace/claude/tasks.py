"""Work that goes on in the background: how the client says that it began, and how it ended. No text is kept."""

import re

from hooktrace.tracing import observations as seen
from hooktrace.tracing.spans import Outcome

STOP_TOOLS = ("TaskStop", "KillShell", "KillBash")
# A subagent's transcript has no record of the call, only this sentence.
_BEGAN = re.compile(r"Command [^\n]{0,100}background[^\n]{0,40}?\bID: ([\w-]{1,64})")
# The client tells the model by a notification, or in the result of a call that waited for the task.
OPENINGS = ("<task-notification>", "<bash-notification>", "<retrieval_status>")
_TASK = re.compile(r"<(?:task[-_]id|shell-id)>([\w-]{1,64})<")
_STATUS = re.compile(r"<status>(\w{1,32})<")
_EXIT_CODE = re.compile(r"exit code (\d{1,5})\)?\.?</summary>|<exit_code>(\d{1,5})<")
# `stopped` is what a resume says of a task whose end it finds no record of.
_OUTCOMES: dict[str, Outcome] = {"completed": "ok", "failed": "error", "killed": "interrupted"}


def as_id(text: str) -> str:
    """Text from the model or a command is kept only if it has the form of the client's ids."""
    return text if re.fullmatch(r"[a-z]?[0-9a-z]{5,20}|bash_\d+", text) else ""


def id_in_result(output: str) -> str:
    return as_id(match[1]) if (match := _BEGAN.match(output)) else ""


def ends(text: str, at: int, in_hook: bool) -> list[seen.Observation]:
    """One prompt can hold the notifications of several tasks."""
    found: list[seen.Observation] = []
    opening = next((opening for opening in OPENINGS if text.startswith(opening)), "")
    for part in text.split(opening)[1:] if opening else ():
        task, status, code = _TASK.search(part), _STATUS.search(part), _EXIT_CODE.search(part)
        if task and status and (outcome := _OUTCOMES.get(status[1])):
            exit_code = int(code[1] or code[2]) if code else None
            found.append(seen.TaskEnded(at, "", in_hook, task[1], outcome, exit_code))
    return found

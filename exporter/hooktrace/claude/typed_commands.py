"""The two rows of a shell command that the user runs with `!`. No hook fires for it."""

from zlib import crc32

from hooktrace.claude import shell
from hooktrace.claude.results import text_of
from hooktrace.claude.rows import Block, Row
from hooktrace.privacy.rules import Privacy
from hooktrace.tracing import observations as seen

OPENINGS = ("<bash-input>", "<bash-stdout>", "<bash-stderr>")


def read(row: Row, content: str | list[Block], at: int, privacy: Privacy) -> seen.Observation:
    text = content if isinstance(content, str) else "".join(text_of(block.text) for block in content)
    if text.startswith("<bash-input>"):
        command = text.removeprefix("<bash-input>").removesuffix("</bash-input>")
        captured = privacy.capture("tool_input", command)
        family, checksum = seen.Command(shell.family(command)), crc32(command.encode())
        return seen.ShellTyped(at, "", False, row.uuid or f"shell/{at}", family, checksum, captured)
    # The client records no exit code, only that it could not run the command at all.
    has_failed = text.startswith("<bash-stderr>Command failed")
    output = privacy.capture("errors" if has_failed else "tool_output", text)
    return seen.ShellEnded(at, "", False, has_failed, row.prompt_id if len(row.turn_origin) else "", output)

"""The shell command that resumes a session."""

import shlex
from pathlib import Path
from typing import NamedTuple

from hooktrace.claude import layout
from hooktrace.claude.chunks import ChunkedFile
from hooktrace.claude.entries import folders_in
from hooktrace.errors import HooktraceError
from hooktrace.text.sources import HEAD_CHUNKS, Source


class Resume(NamedTuple):
    command: str
    folder: str


def how(source: Source) -> Resume:
    if not source.mains:
        raise HooktraceError(f"{source.session_id[:8]} cannot be resumed. {source.problem}")
    if source.originals:
        transcript, steps = Path(source.originals[0].path), []
    else:
        assert source.copy
        transcript, steps = Path(source.copy.origin.transcript), [f"hooktrace restore {_quoted(source.session_id)}"]
    folder = _folder(source.mains[0], transcript.parent.name)
    steps += [f"cd {_quoted(folder)}"] * bool(folder)
    claude_folder = transcript.parent.parent.parent
    is_elsewhere = transcript.parent.parent.name == "projects" and claude_folder != Path.home() / ".claude"
    variable = f"CLAUDE_CONFIG_DIR={_quoted(str(claude_folder))} " * is_elsewhere
    # After a space, an id that begins with a dash would be read as an option.
    separator = "=" if source.session_id.startswith("-") else " "
    return Resume(" && ".join([*steps, f"{variable}claude --resume{separator}{_quoted(source.session_id)}"]), folder)


def _folder(file: ChunkedFile, project: str) -> str:
    """The client looks for a session under the name of the folder that it is started in. Rows follow every `cd`."""
    numbers = range(file.count)
    first = ""
    for number in sorted({*numbers[:HEAD_CHUNKS], *numbers[-2:]}):
        for folder in folders_in(file.read(number).data):
            first = first or folder * folder.startswith("/")
            for candidate in (folder, *map(str, Path(folder).parents)):
                if candidate.startswith("/") and layout.project_folder(candidate) == project:
                    return candidate
    return first


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Control characters must reach neither the terminal nor the clipboard.
    octal = "".join(f"\\{byte:03o}" for byte in word.encode(errors="replace"))
    return f"\"$(printf '{octal}')\""

"""The hooks that `install --answers` adds beside the tracing hook."""

import shlex
import sys

from hooktrace.answering import LONGEST_WAIT_SECONDS
from hooktrace.home import Home
from hooktrace.setup import hooks
from hooktrace.setup.hooks import Settings
from hooktrace.setup.places import read_settings
from hooktrace.setup.settings_file import SettingsFile

SCRIPT = hooks.SCRIPT.with_name("answer.sh")
MARK = "hooktrace/answer.sh"
NOTE_EVENTS = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop")
WARNING = (
    "Claude Code runs as you, so any command that it is allowed to run could use `hooktrace answer` too, and approve "
    "its own calls. The command refuses inside a session, but a determined agent can get around that."
)


def _handler(home: Home, job: str) -> Settings:
    arguments = shlex.join(["set", "--", sys.executable, str(home.state), str(home.config), job])
    # Unlike the tracing hook, it keeps its output. No exit code of its own reaches the client.
    return {"type": "command", "command": f"({arguments}; . {shlex.quote(str(SCRIPT))}) 2>/dev/null; exit 0"}


def is_wired(settings: Settings) -> bool:
    return bool(hooks.installed(settings, MARK))


def wire(settings: Settings, home: Home) -> Settings:
    handlers = dict.fromkeys(NOTE_EVENTS, _handler(home, "notes"))
    # The hook leaves by itself before the client would give up on it.
    handlers["PermissionRequest"] = _handler(home, "request") | {"timeout": LONGEST_WAIT_SECONDS + 60}
    return hooks.wire_handlers(settings, handlers, MARK)


def unwire(settings: Settings) -> Settings:
    return hooks.wire_handlers(settings, {}, MARK)


def removes_the_last(file: SettingsFile, settings: Settings) -> bool:
    """Whether saving these settings leaves answering wired nowhere, as far as can be seen from this folder."""
    if not is_wired(file.settings):
        return False
    return not any(map(is_wired, (read_settings()[0] | {file.path: settings}).values()))

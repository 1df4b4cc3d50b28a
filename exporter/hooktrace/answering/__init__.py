"""Answers and notes from outside the terminal, on their way from a command or the web view to a hook."""

from hooktrace import config
from hooktrace.errors import HooktraceError
from hooktrace.home import Home

LONGEST_WAIT_SECONDS = 7 * 24 * 3600


def require_enabled(home: Home) -> None:
    if not config.load(home, {}).answers.enabled:
        require_unlocked()
        raise HooktraceError("Answering from outside the terminal is off. `hooktrace install --answers` turns it on.")


def require_unlocked() -> None:
    system = config.validate(config.read_table(config.SYSTEM_FILE), str(config.SYSTEM_FILE)).answers
    if system.locked and not system.enabled:
        raise HooktraceError(f"Answering from outside the terminal is locked off in {config.SYSTEM_FILE}.")

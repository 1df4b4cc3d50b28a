"""What the running process does to itself, and who runs it."""

import getpass
import os
import sys
from contextlib import suppress
from typing import NoReturn

_DESCRIPTOR_VARIABLE = "HOOKTRACE_LOCK_DESCRIPTOR"


def detach() -> None:
    """Leave the parent's process group, so that a signal to that group does not end this process."""
    # A process that already leads a group is refused, and needs no new one.
    with suppress(PermissionError):
        os.setsid()


def keep_new_files_private() -> None:
    os.umask(0o077)


def restart(keeping: int) -> NoReturn:
    """Run the same command line again in this process. `kept_descriptor` then returns `keeping`, still open."""
    os.set_inheritable(keeping, True)
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_DESCRIPTOR_VARIABLE: str(keeping)})


def kept_descriptor() -> int | None:
    if not (number := os.environ.pop(_DESCRIPTOR_VARIABLE, None)):
        return None
    os.set_inheritable(int(number), False)
    return int(number)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run as an id that /etc/passwd does not list.
        return str(os.getuid())

"""What the running process does to itself, and who runs it."""

import getpass
import os
import sys
from contextlib import suppress
from typing import NoReturn


def detach() -> None:
    """Leave the parent's process group, so that a signal to that group does not end this process."""
    # A process that already leads a group is refused, and needs no new one.
    with suppress(PermissionError):
        os.setsid()


def keep_new_files_private() -> None:
    os.umask(0o077)


def restart(python: str | None = None) -> NoReturn:
    """Run the same command again in this process: as it was started, or from another Python's installation."""
    command = [python, "-P", "-m", "hooktrace", *sys.argv[1:]] if python else [sys.executable, *sys.orig_argv[1:]]
    os.execv(command[0], command)


def keep_descriptors(variable: str, descriptors: list[int]) -> None:
    """They stay open through `restart`, after which `kept_descriptors` returns them."""
    for descriptor in descriptors:
        os.set_inheritable(descriptor, True)
    os.environ[variable] = " ".join(map(str, descriptors))


def kept_descriptors(variable: str) -> list[int]:
    descriptors = list(map(int, os.environ.pop(variable, "").split()))
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return descriptors


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run as an id that /etc/passwd does not list.
        return str(os.getuid())

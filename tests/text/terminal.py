"""Runs a command with a terminal as its output."""

import os
import pty
import re
import subprocess
from contextlib import suppress

STYLES = re.compile(r"\x1b\[[0-9;]*m")


def in_terminal(machine, *arguments, columns=160):
    """What it shows, without its colours."""
    screen, output = pty.openpty()
    env = machine.env | {"TERM": "xterm", "COLUMNS": str(columns)}
    with subprocess.Popen([*machine.program, *arguments], env=env, stdin=subprocess.DEVNULL, stdout=output) as process:
        os.close(output)
        shown = b""
        with suppress(OSError):
            while data := os.read(screen, 1 << 16):
                shown += data
    os.close(screen)
    assert process.returncode == 0
    return STYLES.sub("", shown.decode()).replace("\r\n", "\n")

"""An installer removes the old files before it writes the new ones. The daemon keeps its port meanwhile."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

WAIT_SECONDS = 15


def wait_for_new_code(beat: Callable[[], None]) -> bool:
    """Whether a daemon could start from the installed files in time."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        beat()
        with suppress(OSError, subprocess.SubprocessError):
            probe = [sys.executable, "-P", "-c", "import hooktrace.cli.commands.serve, hooktrace.daemon.loop"]
            subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=WAIT_SECONDS)
            return True
        time.sleep(0.5)
    return False

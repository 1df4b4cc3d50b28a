"""Everything that depends on the operating system. Only this file can be imported on every system."""

import sys


def is_supported() -> bool:
    return sys.platform != "win32"

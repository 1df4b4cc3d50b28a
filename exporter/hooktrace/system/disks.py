"""How much room a file system has."""

import os
from pathlib import Path

# Less than the store needs for one commit.
FEW_BYTES, FEW_FILES = 128 * 1024, 4


def is_full(folder: Path) -> bool:
    try:
        stat = os.statvfs(folder)
    except OSError:
        return False
    # Some file systems have no limit, and give its total as 0.
    lacks_bytes = stat.f_blocks > 0 and stat.f_bavail * stat.f_frsize < FEW_BYTES
    return lacks_bytes or (stat.f_files > 0 and stat.f_favail < FEW_FILES)

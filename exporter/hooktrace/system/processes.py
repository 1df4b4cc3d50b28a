"""Questions about other processes."""

import psutil


def exists(pid: int) -> bool:
    return psutil.pid_exists(pid)


def has_run_since(pid: int, seconds: float) -> bool:
    """Whether the process that has this pid now was started by that time, and so is not one that reuses the pid."""
    try:
        return psutil.Process(pid).create_time() <= seconds
    except psutil.Error:
        return False

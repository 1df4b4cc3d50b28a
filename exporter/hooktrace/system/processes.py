"""Questions about other processes. psutil takes 10 ms to load, so it is imported when one is asked."""

from collections.abc import Callable


def exists(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)


def ancestors() -> list[int]:
    import psutil

    return [process.pid for process in psutil.Process().parents()]


def watch(pid: int) -> Callable[[], bool]:
    """Makes a function that says whether this very process still runs, even if its pid is reused."""
    import psutil

    process = psutil.Process(pid)

    def runs() -> bool:
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    return runs


def has_run_since(pid: int, seconds: float) -> bool:
    """Whether the process that has this pid now was started by that time, and so is not one that reuses the pid."""
    import psutil

    try:
        return psutil.Process(pid).create_time() <= seconds
    except psutil.Error:
        return False

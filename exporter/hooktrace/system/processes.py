"""Questions about other processes. psutil takes 10 ms to load, so it is imported when one is asked."""


def exists(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)


def has_run_since(pid: int, seconds: float) -> bool:
    """Whether the process that has this pid now was started by that time, and so is not one that reuses the pid."""
    import psutil

    try:
        return psutil.Process(pid).create_time() <= seconds
    except psutil.Error:
        return False

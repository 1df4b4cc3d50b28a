"""Notices when files are written, replaced, created or removed."""

from pathlib import Path


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


class Watch:
    def __init__(self, *files: Path) -> None:
        self._files, self._stamps = files, list(map(_stamp, files))

    def has_changed(self) -> bool:
        """Since the last call."""
        before, self._stamps = self._stamps, list(map(_stamp, self._files))
        return self._stamps != before

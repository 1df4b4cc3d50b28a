"""The folders and tools that the user keeps out."""

import glob
import os
import re
import time
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

# Shorter than the daemon lags behind the hooks, so that a link is seen if it was there when a hook ran.
LINKS_KEPT_SECONDS = 0.2
WILDCARD = re.compile(r"[*?[]")


class FolderPattern:
    """The client reports real paths, while a pattern may lead through links or match one."""

    def __init__(self, pattern: str) -> None:
        self._is_name = "/" not in pattern.rstrip("/") and not pattern.startswith(("~", "/"))
        first, slash, rest = pattern.partition("/")
        home = glob.escape(os.path.expanduser(first)) if first.startswith("~") else first  # noqa: PTH111 (never raises)
        self._glob = os.path.normpath(home + slash + rest) if pattern else ""
        self._real_globs: list[str] = []
        self._looked_at = -1.0

    def on_disk(self) -> list[Path]:
        """The real folders that it leads to. A name is looked for in the home folder only."""
        where = os.path.join(glob.escape(os.path.expanduser("~")), self._glob)  # noqa: PTH111, PTH118 (a pattern)
        matches = glob.glob(f"{where}/", include_hidden=True) if self._glob else []  # noqa: PTH207
        links = [link for match in matches for link in _links_in(match)]
        return sorted({Path(os.path.realpath(folder)) for folder in (*matches, *links)})

    def _real(self) -> list[str]:
        if time.monotonic() - self._looked_at > LINKS_KEPT_SECONDS:
            self._real_globs = [glob.escape(str(folder)) for folder in self.on_disk()]
            if self._glob.startswith("/"):
                # For a folder that is gone, the part before the first wildcard still leads to where it was.
                parts = Path(self._glob).parts
                fixed = list(takewhile(lambda part: not WILDCARD.search(part), parts))
                real = glob.escape(os.path.realpath(Path(*fixed)))
                self._real_globs.append(str(Path(real, *parts[len(fixed) :])))
            self._looked_at = time.monotonic()
        return self._real_globs

    def matches(self, folder: Path) -> bool:
        """Whether it matches the folder or one above it."""
        spell = _without_case if _ignores_case(folder) else _composed
        above = [Path(spell(str(one))) for one in (folder, *folder.parents)]
        own = spell(self._glob if self._is_name or self._glob.startswith("/") else f"*/{self._glob}")
        # Brackets may be part of a folder's name.
        for pattern in {own, own.replace("[", "[[]")}:
            if any(fnmatchcase(one.name if self._is_name else str(one), pattern) for one in above):
                return True
        return any(fnmatchcase(str(one), real) for real in map(spell, self._real()) for one in above)


def _links_in(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_symlink() and entry.is_dir()]
    return []


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _without_case(text: str) -> str:
    return _composed(text).lower()


def _ignores_case(folder: Path) -> bool:
    for one in (folder, *folder.parents):
        with suppress(OSError, ValueError):
            if one.name != one.name.swapcase() and one.samefile(one.with_name(one.name.swapcase())):
                return True
    return False


class ToolPatterns:
    def __init__(self, patterns: list[str]) -> None:
        # As in the client's permission rules, `mcp__vault` stands for all of that server's tools.
        servers = [f"{one}__*" for one in patterns if one.startswith("mcp__") and one.count("__") == 1]
        self.patterns = [*patterns, *servers]
        self.hides_tool = lru_cache(1024)(self._hides_tool)

    def _hides_tool(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.patterns)

    def hides_server(self, server: str) -> bool:
        """Whether a pattern excludes all of an MCP server's tools, or names the server to exclude some."""
        if not (server and self.patterns):
            return False
        # This is how the client writes a server into its tools' names.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", server)
        named = [pattern.split("__")[1] for pattern in self.patterns if pattern.startswith("mcp__")]
        return self.hides_tool(f"mcp__{name}__") or any(part != "*" and fnmatchcase(name, part) for part in named)

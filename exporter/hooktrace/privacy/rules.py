"""What of a payload may be kept: captured content, redacted and cut, and the name of its project."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath

import msgspec

from hooktrace.config import Capture, Exclude
from hooktrace.tracing.spans import Content


class Privacy:
    def __init__(self, capture: Capture, exclude: Exclude) -> None:
        self.classes = capture.classes
        if self.classes:
            # Imported here, so that its library costs no memory while capture is off.
            from hooktrace.privacy.redaction import Redactor

            self._redactor = Redactor(capture.redact, capture.max_length)
        self._projects = [str(Path(p).expanduser()) if p.startswith("~/") else p.rstrip("/") for p in exclude.projects]
        self._tools = exclude.tools
        self.excludes_folder = lru_cache(1024)(self._excludes_folder)
        self.hides_tool = lru_cache(1024)(self._hides_tool)

    def capture(self, kind: str, value: str | msgspec.Raw) -> Content | None:
        return {kind: self._redactor.redact(value)} if kind in self.classes and len(value) else None

    def _excludes_folder(self, folder: str) -> bool:
        path = PurePosixPath(folder)
        return any(
            fnmatchcase(str(part) if "/" in pattern else part.name, pattern)
            for pattern in self._projects
            for part in (path, *path.parents)
        )

    def hides_server(self, server: str) -> bool:
        """Whether a pattern excludes all of an MCP server's tools, or names the server to exclude some."""
        if not (server and self._tools):
            return False
        name = re.sub(r"[^A-Za-z0-9_-]", "_", server)
        named = [pattern.split("__")[1] for pattern in self._tools if pattern.startswith("mcp__")]
        return self.hides_tool(f"mcp__{name}__") or any(part != "*" and fnmatchcase(name, part) for part in named)

    def _hides_tool(self, name: str) -> bool:
        # As in the client's permission rules, `mcp__vault` stands for all of that server's tools.
        server = name.startswith("mcp__") and "__".join(name.split("__")[:2])
        return any(pattern == server or fnmatchcase(name, pattern) for pattern in self._tools)


@lru_cache(1024)
def project_name(folder: str) -> str:
    # A home folder's name is its owner's, and identity is opt-in.
    if re.fullmatch(r"/root/?|/(?:home|Users)/[^/]+/?", folder):
        return "~"
    return PurePosixPath(folder.partition("/.claude/worktrees/")[0]).name[:100]

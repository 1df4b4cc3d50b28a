"""What of a payload may be kept: captured content, redacted and cut, and the name of its project."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath

import msgspec

from hooktrace.config import Capture, Exclude
from hooktrace.tracing.spans import Content

REDACTED = "[redacted]"
# Where a pattern has a group named `keep`, that part stays.
SECRETS = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
    r"\b(?:sk|pk|rk)[-_][\w-]{16,}",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"(?i)(?P<keep>\b(?:bearer|basic) +)[\w.~+/=-]{8,}",
    r"(?P<keep>://[^\s/:@]{0,128}:)[^\s/@]+(?=@)",
    r"""(?ix)(?P<keep>(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key
        |credential|authorization|cookie)[\w-]{0,32}\\?["']?[ ]{0,8}[=:][ ]{0,8})
        (?:\\?"[^"]*"?|'[^']*'?|[^\s"',;&]+)""",
    r"(?i)(?P<keep>--(?:password|token|secret|api-key) +)\S+",
]
# A secret that straddles the cut must still match, so this much more is searched.
MARGIN = 8192


class Privacy:
    def __init__(self, capture: Capture, exclude: Exclude) -> None:
        self.classes = capture.classes
        self._length = capture.max_length
        self._secrets = [*map(re.compile, SECRETS), *capture.redact] if self.classes else []
        self._projects = [str(Path(p).expanduser()) if p.startswith("~/") else p.rstrip("/") for p in exclude.projects]
        self._tools = exclude.tools
        self.excludes_folder = lru_cache(1024)(self._excludes_folder)
        self.hides_tool = lru_cache(1024)(self._hides_tool)

    def capture(self, kind: str, value: str | msgspec.Raw) -> Content | None:
        if kind not in self.classes or not len(value):
            return None
        text = (value if isinstance(value, str) else _as_text(value))[: self._length + MARGIN]
        for secret in self._secrets:
            text = secret.sub(lambda match: (match.groupdict().get("keep") or "") + REDACTED, text)
        return {kind: text if len(text) <= self._length else text[: self._length - 1] + "…"}

    def _excludes_folder(self, folder: str) -> bool:
        path = PurePosixPath(folder)
        return any(
            fnmatchcase(str(part) if "/" in pattern else part.name, pattern)
            for pattern in self._projects
            for part in (path, *path.parents)
        )

    def _hides_tool(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._tools)


def _as_text(raw: msgspec.Raw) -> str:
    try:
        return msgspec.json.decode(raw, type=str)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return bytes(raw).decode(errors="replace")


@lru_cache(1024)
def project_name(folder: str) -> str:
    # A home folder's name is its owner's, and identity is opt-in.
    if re.fullmatch(r"/root/?|/(?:home|Users)/[^/]+/?", folder):
        return "~"
    return PurePosixPath(folder.partition("/.claude/worktrees/")[0]).name[:100]

"""Reads and rewrites one of Claude Code's settings files."""

import json
import re
import stat
from pathlib import Path
from typing import Literal, NoReturn

from hooktrace.errors import HooktraceError
from hooktrace.home import claude_folder, write_atomically
from hooktrace.setup import hooks
from hooktrace.setup.hooks import Settings
from hooktrace.system.folders import CLAUDE_MANAGED

Scope = Literal["user", "project", "local"]
SCOPES: tuple[Scope, ...] = ("user", "project", "local")


def path_of(scope: Scope) -> Path:
    if scope == "user":
        return claude_folder() / "settings.json"
    return Path.cwd() / ".claude" / ("settings.json" if scope == "project" else "settings.local.json")


def managed_paths() -> list[Path]:
    return [CLAUDE_MANAGED / "managed-settings.json", *sorted(CLAUDE_MANAGED.glob("managed-settings.d/*.json"))]


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path, self.backup = path, path.with_name(f"{path.name}.hooktrace-backup")
        self._bytes = path.read_bytes() if path.exists() else None
        try:
            self._text = (self._bytes or b"").decode("utf-8-sig")
            self.settings: Settings = json.loads(self._text) if self._text.strip() else {}
            self._render(self.settings)
        except UnicodeDecodeError:
            self._refuse("is not UTF-8")
        except json.JSONDecodeError as error:
            self._refuse(f"is not valid JSON ({_explain(error)})")
        except (ValueError, RecursionError):
            self._refuse("is not valid JSON (a number is out of range, or the nesting too deep)")
        if not isinstance(self.settings, dict):
            self._refuse("is not a JSON object")

    def _refuse(self, problem: str) -> NoReturn:
        raise HooktraceError(f"{self.path} {problem}. Nothing was changed.") from None

    def wired(self, events: list[str], command: str) -> Settings:
        try:
            return hooks.wire(self.settings, events, command)
        except HooktraceError as error:
            self._refuse(f"cannot be used: {error}")

    def _render(self, settings: Settings) -> bytes:
        indent = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False) + "\n"
        # A lone surrogate goes back as the escape that it was.
        return text.replace("\n", "\r\n" if "\r\n" in self._text else "\n").encode(errors="backslashreplace")

    def save(self, settings: Settings) -> bool:
        """Whether there was a file to back up."""
        if self._bytes is None:
            write_atomically(self.path, self._render(settings))
            return False
        write_atomically(self.backup, self._bytes)
        write_atomically(self.path, self._render(settings), stat.S_IMODE(self.path.stat().st_mode))
        return True


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if "trailing comma" in error.msg:
        return f"line {error.lineno}: trailing comma"
    if before.endswith(",") and after[:1] in ("}", "]"):
        return f"line {before.count(chr(10)) + 1}: trailing comma"
    return f"line {error.lineno}: {'comments are not allowed' if after[:2] in ('//', '/*') else error.msg.lower()}"

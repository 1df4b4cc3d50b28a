"""Run the real Claude Code binary in a scratch home against the scripted API.

Nothing is inherited from the caller's environment, the key is a dummy, and no model is called.
"""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.realclient.scripted_api import ScriptedApi
from tests.support.machine import clean_environment, eventually

DUMMY_KEY = "dummy-key-for-the-scripted-api"
FLAGS = ("--permission-mode", "default", "--allowedTools", "Read,Agent,Task,Bash(echo:*),Bash(sleep:*),Bash(ls:*)")


class Terminal:
    """The interactive client inside tmux."""

    def __init__(self, socket: Path) -> None:
        self.tmux = ["tmux", "-S", str(socket)]

    def shows(self, text: str) -> bool:
        return text in subprocess.run([*self.tmux, "capture-pane", "-p"], capture_output=True, text=True).stdout

    def press(self, key: str, wait: float = 2) -> None:
        subprocess.run([*self.tmux, "send-keys", key], check=True)
        time.sleep(wait)

    def say(self, text: str, wait: float = 3) -> None:
        subprocess.run([*self.tmux, "send-keys", "-l", text], check=True)
        time.sleep(0.8)
        self.press("Enter", wait)


class Client:
    def __init__(self, binary: Path, root: Path) -> None:
        self.binary, self.root, self.api = binary, root, ScriptedApi()
        self.home, self.project = root / "home", root / "home" / "shop"
        self.settings = self.home / ".claude" / "settings.json"
        self.settings.parent.mkdir(parents=True)
        self.project.mkdir()
        (self.project / "notes.txt").write_text("hello\n")
        (self.project / "CLAUDE.md").write_text("Be brief.\n")
        first_run_done = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(first_run_done))
        (root / "tmp").mkdir()
        # The only `claude` on this PATH is the binary under test.
        (root / "bin").mkdir()
        (root / "bin" / "claude").symlink_to(binary)
        self.env = clean_environment(self.home) | {
            "PATH": f"{root / 'bin'}:/usr/bin:/bin",
            "CLAUDE_CODE_TMPDIR": str(root / "tmp"),
            "TERM": "xterm-256color",
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.api.server_port}",
            # Whatever the client would ask of another host comes to the scripted API, which refuses it.
            "HTTPS_PROXY": f"http://127.0.0.1:{self.api.server_port}",
            "NO_PROXY": "127.0.0.1,localhost",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def add_hook(self, event: str, command: str, **group: str) -> None:
        settings = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        handler = {"type": "command", "command": command}
        settings.setdefault("hooks", {}).setdefault(event, []).append({**group, "hooks": [handler]})
        self.settings.write_text(json.dumps(settings))

    def start(self, prompt: str, *flags: str) -> subprocess.Popen[str]:
        command = [str(self.binary), "-p", prompt, "--output-format", "json", *FLAGS, *flags]
        return subprocess.Popen(
            command, cwd=self.project, env=self.env, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )

    def run(self, prompt: str, *flags: str) -> dict[str, Any]:
        """Run one headless prompt; the result holds the client's own token and cost totals."""
        result: dict[str, Any] = json.loads(self.start(prompt, *flags).communicate(timeout=180)[0])
        return result

    def wait_for_responses(self, count: int) -> None:
        deadline = time.monotonic() + 60
        while sum(bool(response.get("tool_ids")) for response in self.api.served) < count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"fewer than {count} responses with tool calls were served")
            time.sleep(0.05)

    @contextmanager
    def terminal(self) -> Iterator[Terminal]:
        terminal = Terminal(self.root / "tmux.sock")
        command = shlex.join(["env", "-i", *(f"{k}={v}" for k, v in self.env.items()), str(self.binary), *FLAGS])
        size = ["-x", "200", "-y", "50"]
        subprocess.run([*terminal.tmux, "new-session", "-d", *size, "-c", str(self.project), command], check=True)
        try:
            eventually(lambda: terminal.shows("shortcuts"), timeout=60)
            time.sleep(1)
            yield terminal
        finally:
            subprocess.run([*terminal.tmux, "kill-server"], capture_output=True)
            time.sleep(1.5)

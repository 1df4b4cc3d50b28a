"""One user's computer: a scratch HOME in which hooktrace runs as separate processes."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import tomlkit
import urllib3

from hooktrace.home import Home
from tests.support.pipeline import HAS_PROC, spool_header, warm_prices, write_spool


def clean_environment(home):
    return {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOOKTRACE_LISTEN": "127.0.0.1:0"}


def eventually(probe, timeout=30):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.05)
    return value


class Machine:
    def __init__(self, folder: Path, program=(sys.executable, "-m", "hooktrace")):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.program = folder, list(program)
        self.env = clean_environment(folder)
        self.home = Home(folder / ".local/state/hooktrace", folder / ".config/hooktrace")
        self.settings = folder / ".claude/settings.json"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.home.state.exists():
            self.run("stop", check=False)

    def run(self, *arguments, check=True, env=None, cwd=None):
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=cwd or self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json", check=False).stdout)

    def configure(self, **settings):
        """Write config.toml anew."""
        self.home.config.mkdir(parents=True, exist_ok=True)
        self.home.config_file.write_text(tomlkit.dumps(settings))

    def hook(self, payload, env=None):
        """Run the installed hook command as the client does, with this process as the client."""
        command = json.loads(self.settings.read_text())["hooks"]["PostToolUse"][-1]["hooks"][0]["command"]
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode() + b"\n"
        return subprocess.run(["sh", "-c", command], input=data, env=self.env | (env or {}), capture_output=True)

    def spool(self, script):
        """Leave a script's hooks and rows as they would be had the daemon been away."""
        warm_prices(self.home)
        # Without /proc, this process would seem too young to be the client of past events. Pid 0 is never looked for.
        header = spool_header(os.getpid() if HAS_PROC else 0)
        for step in script:
            if step.file:
                step.append(self.settings.parent)
            else:
                write_spool(self.home, header + step.line(self.settings.parent), step.at)

    def metrics(self):
        """The running daemon's page, as a scraper gets it."""
        token = {"Authorization": f"Bearer {self.home.metrics_token.read_text()}"}
        return urllib3.request("GET", self.json("status")["daemon"]["url"] + "/metrics", headers=token).data.decode()

    def daemon(self):
        return psutil.Process(self.json("status")["daemon"]["pid"])

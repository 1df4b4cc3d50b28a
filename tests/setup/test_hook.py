"""The hook is silent and exits 0, whatever state the rest is in."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from hooktrace.daemon.presence import Presence
from hooktrace.home import Home
from hooktrace.ingest import spool
from hooktrace.setup import hooks
from tests.support.machine import eventually
from tests.support.tools import tool

PAYLOAD = b'{"session_id":"s","hook_event_name":"SessionStart","source":"startup"}\n'
SHELLS = {"dash": ["dash"], "bash": ["bash", "--posix"], "busybox": ["busybox", "sh"]}


class Hook:
    """The installed command under one shell, with a stand-in for Python that records how it was started."""

    def __init__(self, shell, folder):
        self.shell, self.folder = [tool(shell[0]), *shell[1:]], folder
        self.home = Home.at(folder / 'it\'s a "home" $HOME')
        self.home.create()
        self.python, self.starts = folder / "python", folder / "starts"
        self.python.write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >>"{self.starts}"\n')
        self.python.chmod(0o755)
        self.command = hooks.command(self.home).replace(hooks.sys.executable, str(self.python))
        self.env = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}

    def run(self, data=PAYLOAD, before=(), **env):
        # The client's stdin for a hook is a socket.
        ours, theirs = socket.socketpair()
        command = [*before, *self.shell, "-c", self.command]
        with ours, subprocess.Popen(command, stdin=theirs, stdout=-1, stderr=-1, env=self.env | env) as process:
            theirs.close()
            try:
                ours.sendall(data)
                ours.shutdown(socket.SHUT_WR)
                self.took_all = True
            except OSError:
                self.took_all = False
            assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 0)

    def pretend_daemon_runs(self):
        Presence(self.home, 0).beat()
        self.shift([self.home.heartbeat, self.home.heartbeat_limit], 600)

    def shift(self, files, seconds):
        for file in files:
            os.utime(file, (0, file.stat().st_mtime + seconds))

    @property
    def spooled(self):
        return [spool.read(self.home.spool, entry) for entry in spool.scan(self.home.spool)]


@pytest.fixture(params=SHELLS)
def hook(request, tmp_path):
    return Hook(SHELLS[request.param], tmp_path)


def test_spools_the_payload_with_its_client_privately(hook):
    hook.pretend_daemon_runs()
    hook.run(TRACEPARENT="00-parent", HOOKTRACE_TAGS="a=%s $(id)\nb,c=d")
    hook.run(CLAUDE_PID="1")
    (first, _), (second, _) = hook.spooled
    assert (first.payload.session_id, first.traceparent) == ("s", "00-parent")
    assert dict(first.tags) == {"a": "%s $(id)\nb", "c": "d"}
    assert (first.client.pid, second.client.pid) == (os.getpid(), 1)
    assert {stat.S_IMODE(file.stat().st_mode) for file in hook.home.spool.iterdir()} == {0o600}
    assert not hook.starts.exists()


@pytest.mark.parametrize(
    "data", [b"", b"{not json", b"\0\xff" * 999, b'{"prompt":"' + b"x" * 50_000_000 + b'"}\n'], ids=len
)
def test_takes_any_input_whole(hook, data):
    hook.run(data)
    (file,) = hook.home.spool.iterdir()
    assert file.read_bytes().endswith(data)
    file.unlink()


def test_dead_daemon_is_started_once_and_without_the_clients_secrets(hook):
    hook.home.heartbeat.touch()
    os.utime(hook.home.heartbeat, (0, time.time() - 1))
    for _ in range(20):
        hook.run(ANTHROPIC_API_KEY="hunter2", PYTHONPATH="/elsewhere")
    text = eventually(lambda: hook.starts.exists() and "HOME=" in hook.starts.read_text() and hook.starts.read_text())
    assert len(hook.spooled) == 20
    # Twenty runs can straddle two ten-second slots.
    assert text.count("serve --detached") in (1, 2)
    assert "hunter2" not in text
    assert "elsewhere" not in text


@pytest.mark.parametrize("files", ["daemon.pid", "daemon.*"])
def test_dead_daemons_files_dated_far_ahead_do_not_pass_for_a_live_one(hook, files):
    Presence(hook.home, 0).beat()
    hook.shift(hook.home.state.glob(files), 3600)
    hook.run()
    eventually(hook.starts.exists)


def test_removed_package_leaves_nothing_behind(hook):
    hook.command = hook.command.replace(str(hooks.SCRIPT), "/nowhere/hooktrace/hook.sh")
    hook.run()
    assert not hook.spooled


def test_without_an_interpreter_old_payloads_still_expire(hook):
    old = hook.home.spool / "1.0"
    old.touch()
    os.utime(old, (0, 0))
    hook.python.unlink()
    hook.run()
    assert (len(hook.spooled), hook.home.expired.read_text()) == (1, f"{old}\n")


def test_missing_spool_is_made_anew(hook):
    shutil.rmtree(hook.home.state)
    hook.run()
    assert len(hook.spooled) == 1
    assert stat.S_IMODE(hook.home.state.stat().st_mode) == 0o700


@pytest.mark.parametrize(("options", "tally"), [("ro", b"\nr"), ("size=4k", b"\n"), ("nr_inodes=1", b"\nf")])
def test_read_only_or_full_spool_still_takes_the_whole_payload(hook, options, tally):
    unshare = [tool("unshare"), "--mount", *["--map-root-user"] * bool(os.geteuid())]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("mount namespaces are not available")
    mount = [*unshare, "sh", "-c", f'mount -t tmpfs -o {options} none "$0" && exec "$@"', hook.home.spool]
    hook.run(b"x" * 3_000_000, before=mount)
    assert (hook.took_all, hook.home.lost.read_bytes()) == (True, tally)


def test_names_that_are_taken_are_not_overwritten(hook):
    # Another container's shell can have the same pid.
    hook.command = f'for n in 0 1 2 3 4 5 6 7 8 9 10 11; do echo kept >"$SPOOL/$$.$n"; done; {hook.command}'
    hook.run(SPOOL=str(hook.home.spool))
    assert sorted(file.read_bytes() == b"kept\n" for file in hook.home.spool.iterdir()) == [False] + [True] * 12


def test_works_where_there_is_no_proc(hook):
    script = hook.folder / "hooktrace/hook.sh"
    script.parent.mkdir()
    script.write_text(hooks.SCRIPT.read_text().replace("/proc/", "/absent/"))
    hook.command = hook.command.replace(str(hooks.SCRIPT), str(script))
    hook.run()
    ((spooled, _),) = hook.spooled
    assert (spooled.payload.session_id, spooled.client.pid, spooled.client.boot) == ("s", os.getpid(), "")


@pytest.mark.parametrize(
    ("variables", "state"),
    [
        ({}, ".local/state/hooktrace"),
        ({"XDG_STATE_HOME": "{home}/state"}, "state/hooktrace"),
        ({"HOOKTRACE_HOME": "{home}/own"}, "own"),
        ({"HOOKTRACE_HOME": "{home}/own", "CLAUDE_PROJECT_DIR": "{home}"}, "own"),
        ({"HOOKTRACE_HOME": "{home}/repo/x", "CLAUDE_PROJECT_DIR": "{home}/repo"}, ".local/state/hooktrace"),
        ({"HOOKTRACE_HOME": "{home}/repo", "CLAUDE_PROJECT_DIR": "{home}/repo"}, ".local/state/hooktrace"),
        ({"HOOKTRACE_HOME": "relative"}, ".local/state/hooktrace"),
    ],
)
def test_command_for_every_user_finds_a_home_that_no_repository_chose(hook, variables, state):
    hook.command = hooks.command(None).replace(hooks.sys.executable, str(hook.python))
    hook.run(**{name: value.format(home=hook.folder) for name, value in variables.items()})
    assert len(list((hook.folder / state / "spool").iterdir())) == 1


def test_daemon_outlives_an_interrupted_hook_and_keeps_no_secret(machine):
    machine.run("install")
    command = json.loads(machine.settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    env = machine.env | {"ANTHROPIC_API_KEY": "hunter2"}
    with subprocess.Popen(
        ["sh", "-c", f"({command}); exec cat"], stdin=-1, stdout=-1, env=env, process_group=0
    ) as shell:
        shell.communicate(PAYLOAD, timeout=30)
        pid = int(eventually(lambda: machine.home.heartbeat.exists() and machine.home.heartbeat.read_text()))
        assert os.getpgid(pid) != shell.pid
    eventually(lambda: machine.json("sessions"))
    daemon = psutil.Process(pid)
    assert "hunter2" not in str(daemon.environ())
    assert daemon.cwd() == str(Path("/"))
    daemon.send_signal(signal.SIGTERM)
    eventually(lambda: not machine.json("status")["daemon"]["running"])

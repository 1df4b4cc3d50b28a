"""The state folder is a small tmpfs, in a mount namespace of the test's own."""

import json
import os
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from hooktrace.home import Home
from tests.support.author import Author
from tests.support.machine import eventually
from tests.support.pipeline import spool_header, warm_prices
from tests.support.tools import tool

START = {"session_id": "s", "hook_event_name": "SessionStart"}


class SmallDisk:
    def __init__(self, machine, options, stack):
        as_root = not os.geteuid()
        unshare = [tool("unshare"), "--mount", *["--map-root-user"] * (not as_root)]
        if subprocess.run([*unshare, "true"], check=False).returncode:
            pytest.skip("mount namespaces are not available")
        machine.home.state.mkdir(parents=True)
        mount = f'mount -t tmpfs -o mode=700,{options} none "$0" && echo && exec cat'
        holder = stack.enter_context(
            subprocess.Popen([*unshare, "sh", "-c", mount, machine.home.state], stdin=-1, stdout=-1)
        )
        assert holder.stdout.readline()
        self._enter = [tool("nsenter"), f"--target={holder.pid}", "--mount"]
        self._enter += ["--user", "--preserve-credentials"] * (not as_root)
        self.machine, self.home = machine, Home.at(Path(f"/proc/{holder.pid}/root{machine.home.state}"))
        program, machine.program = machine.program, [*self._enter, *machine.program]
        stack.callback(setattr, machine, "program", program)
        stack.callback(machine.run, "stop")
        machine.run("install")
        warm_prices(self.home)

    def hook(self, payload):
        command = json.loads(self.machine.settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
        data = json.dumps(payload).encode() + b"\n"
        subprocess.run([*self._enter, "sh", "-c", command], input=data, env=self.machine.env, check=True)

    def fill(self, leaving=0):
        with suppress(OSError), (self.home.state / "filler").open("ab", 0) as filler:
            while True:
                filler.write(bytes(4096))
        os.truncate(self.home.state / "filler", (self.home.state / "filler").stat().st_size - leaving)

    def free(self):
        (self.home.state / "filler").unlink()

    def fill_with_sessions(self):
        """Returns how many whole sessions fitted."""
        claude, start = self.machine.settings.parent, Author().now
        for number in range(10_000):
            for place, step in enumerate(Author(start + number * 10**10).start().turn().end()):
                if step.file:
                    step.append(claude)
                    continue
                file = self.home.spool / f"{number}{place:02}.0"
                try:
                    file.write_bytes(spool_header(os.getpid()) + step.line(claude))
                except OSError:
                    file.unlink(missing_ok=True)
                    return number
                os.utime(file, ns=(step.at, step.at))
        raise AssertionError("the disk is not small")


@pytest.fixture
def small_disk(machine):
    with ExitStack() as stack:
        yield lambda options="size=3m": SmallDisk(machine, options, stack)


def findings(machine, level):
    return " ".join(one["message"] for one in machine.json("doctor")["findings"] if one["level"] == level)


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_events_lost_to_a_full_disk_leave_no_litter_and_are_counted(machine, small_disk, daemon_runs):
    disk = small_disk()
    machine.run("flush")
    if not daemon_runs:
        machine.run("stop")
    disk.fill()
    for _ in range(3):
        disk.hook(START)
    assert not list(disk.home.spool.iterdir())
    assert "is full" in findings(machine, "error")
    status = machine.run("status", check=False)
    assert "is full" in status.stdout + status.stderr
    assert "is full" in machine.run("flush", "--timeout", "2", check=False).stderr

    disk.free()
    machine.run("flush")
    disk.hook(START)
    machine.run("flush")
    status = machine.json("status")
    assert (status["dropped"], status["quarantined"], status["daemon"]["problem"]) == ({"disk_full": 3}, [], "")
    assert status["store"]["sessions"] == 1
    assert "3 events went unrecorded" in findings(machine, "warning")
    log = disk.home.log.read_text()
    assert ("Events lost: 3" in log, "Nothing is lost" in log) == (True, False)


def test_payload_that_a_full_disk_cuts_short_is_not_called_malformed(machine, small_disk):
    disk = small_disk()
    machine.run("flush")
    disk.fill(leaving=8192)
    disk.hook(START | {"prompt": "x" * 20_000})
    disk.free()
    machine.run("flush")
    assert machine.json("status")["dropped"] == {"disk_full": 1}


@pytest.mark.parametrize(("options", "has_store"), [("size=3m", False), ("size=1m", True), ("nr_inodes=300", False)])
def test_spool_that_fills_the_disk_drains_and_loses_nothing(machine, small_disk, options, has_store):
    disk = small_disk(options)
    if has_store:
        machine.run("flush")
        machine.run("stop")
    whole = disk.fill_with_sessions()
    disk.hook(START)
    eventually(lambda: not any(disk.home.spool.iterdir()))
    machine.run("flush")
    assert [one["output_tokens"] for one in machine.json("sessions", "--limit", "9999")[::-1][:whole]] == [100] * whole
    assert machine.json("status")["dropped"] == {"disk_full": 1}


def test_litter_of_the_first_releases_hook_counts_as_one_lost_event(pipeline):
    one = pipeline()
    for number in range(9):
        (one.home.spool / f"999999999.{number}").touch()
    one.now = (one.home.spool / "999999999.8").stat().st_mtime_ns
    assert one.settle().metric("dropped_total") == {"disk_full": 1}
    assert not any(one.home.spool.iterdir())

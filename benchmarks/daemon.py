"""The daemon: draining a backlog, following a long transcript, and doing nothing."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import psutil

from benchmarks.measuring import Row, compare, machine, medians
from hooktrace.demo.invention import Plan, invent_session
from hooktrace.demo.script import Script
from hooktrace.ingest import spool
from hooktrace.tracing.spans import DAY, SECOND
from tests.support.author import Author, rows_only
from tests.support.backend import Backend
from tests.support.pipeline import Pipeline


def _cpu(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def _sessions(count: int, turns: int, seed: int = 0) -> Script:
    random, start = Random(seed), time.time_ns() - DAY + seed * 600 * SECOND
    return [step for number in range(count) for step in invent_session(random, start + number * SECOND, Plan(turns))]


def _drain(folder: Path, sessions: int) -> Row:
    with machine(folder) as user:
        steps = _sessions(sessions, turns=26)
        user.spool(steps)
        # A real backlog is old enough to be on disk, where removing a file costs several times as much.
        os.sync()
        last = user.home.spool / spool.scan(user.home.spool)[-1].name
        events, start = sum(not step.file for step in steps), time.perf_counter()
        one_core = [0] if hasattr(psutil.Process, "cpu_affinity") else None
        with psutil.Popen([*user.program, "serve"], env=user.env, stderr=subprocess.DEVNULL) as process:
            if one_core:
                process.cpu_affinity(one_core)
            # Listing the folder would compete with the daemon for it.
            while last.exists():
                time.sleep(0.05)
            seconds = time.perf_counter() - start
            process.terminate()
    label = f"Draining {events:,} events of {sessions} sessions, with their transcripts"
    return label, f"{events / seconds:,.0f} events a second", f"one core, start included: {seconds:.1f} s", ""


def _turn(one: Pipeline, session: Author) -> None:
    one.write(session.wait(5).turn().take()).pass_time(1)


def _long_transcript(folder: Path) -> Row:
    long, session = Pipeline(folder / "long"), Author().start()
    _turn(long, session)
    path = long.claude / f"{session.file}.jsonl"
    with path.open("ab") as file:
        while file.tell() < 10**9:
            session.prompt().tool().result("none", "x" * 20_000).stop()
            file.write(b"".join(step.line(long.claude) for step in rows_only(session.take())))
    long.now = session.now
    long.settle()
    os.sync()
    new, beginner = Pipeline(folder / "new"), Author().start()
    times = medians({"long": lambda: _turn(long, session.wait(10)), "new": lambda: _turn(new, beginner)}, 40)
    path.unlink()
    return compare("A turn of a session with a 1 GB transcript", times["long"], "a new session's", times["new"])


def _idle_and_growth(folder: Path) -> Iterator[Row]:
    with machine(folder) as user, Backend() as backend:
        user.run("install", "--endpoint", backend.url)
        user.run("flush")
        daemon, sizes = user.daemon(), []
        for batch in range(110):
            user.spool(_sessions(10, turns=3, seed=batch))
            user.run("flush")
            backend.seen.clear()
            backend.accepted.clear()
            sizes.append(daemon.memory_info().rss / 2**20)
        yield (
            "Memory after 1,100 sessions",
            f"{sizes[-1]:.1f} MB",
            f"after 100: {sizes[9]:.1f} MB",
            f"{sizes[-1] / sizes[9]:.2f}",
        )

        for _ in range(4):
            user.spool(Author().start().turn())
        user.run("flush")
        before = _cpu(daemon)
        time.sleep(120)
        share, size = (_cpu(daemon) - before) / 120, daemon.memory_info().rss / 2**20
        yield (
            "Idle for two minutes, with four open sessions and a destination",
            f"{share:.2%} of a core, {size:.0f} MB",
            "",
            "",
        )


def run(folder: Path) -> Iterator[Row]:
    yield _drain(folder / "small", 20)
    yield _drain(folder / "large", 200)
    yield _long_transcript(folder / "long")
    yield from _idle_and_growth(folder / "idle")

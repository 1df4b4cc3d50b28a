"""Search and text on 1 GB of history, beside agentsview and grep."""

import json
import resource
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import psutil

from benchmarks import histories, peers
from benchmarks.measuring import Command, Row, compare, machine, time_text
from tests.support.backend import Backend
from tests.support.machine import Machine, eventually

SESSIONS, ROUNDS = 925, 9
# Planted in the first prompt of the oldest session, so that no search can stop early.
RARE = "Zebrafin"
# In most results and in many commands.
COMMON = "argument"
Job = Callable[[], Any]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


def _medians(jobs: Mapping[str, Job], servers: list[psutil.Process]) -> dict[str, Timing]:
    """The jobs take turns after a round to warm up. CPU time is that of the command and of the servers."""

    def cpu() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + sum(sum(server.cpu_times()[:2]) for server in servers)

    timings: dict[str, list[Timing]] = {name: [] for name in jobs}
    for _ in range(ROUNDS + 1):
        for name, job in jobs.items():
            used, start = cpu(), time.perf_counter()
            job()
            timings[name].append(Timing(time.perf_counter() - start, cpu() - used))
    return {name: Timing(*map(statistics.median, zip(*all[1:], strict=True))) for name, all in timings.items()}


def _compare(path: str, ours: Timing, other: str, theirs: Timing) -> Row:
    _, measured, beside, ratio = compare(path, ours.seconds, other, theirs.seconds)
    return (
        path,
        f"{measured} (CPU {time_text(ours.cpu_seconds)})",
        f"{beside} (CPU {time_text(theirs.cpu_seconds)})",
        ratio,
    )


def _command(command: Command, env: Mapping[str, str]) -> Job:
    # Not to /dev/null, where grep stops at its first match.
    return lambda: subprocess.run(command, env=env, check=True, capture_output=True).stdout


def _asker(user: Machine) -> Callable[..., Any]:
    url, _, token = user.run("ui", "--no-open").stdout.strip().partition("/#token=")
    port = url.rpartition(":")[2]

    def ask(route: str, **query: object) -> Any:
        address = f"http://127.0.0.1:{port}/api/{route}?{urlencode(query | {'reveal': 1})}"
        with urllib.request.urlopen(
            urllib.request.Request(address, headers={"Authorization": f"Bearer {token}"})
        ) as got:
            return json.load(got)

    return ask


def fill(user: Machine) -> tuple[int, str]:
    """The history's size, and the id of the session that has the rare word."""
    size = histories.write(user.settings.parent, SESSIONS)
    user.run("backfill")
    oldest = str(user.json("sessions")[-1]["session_id"])
    file = next(user.settings.parent.glob(f"projects/*/{oldest}.jsonl"))
    file.write_bytes(file.read_bytes().replace(b"A made-up prompt.", f"A {RARE} prompt".encode(), 1))
    return size, oldest


@contextmanager
def _agentsview(user: Machine) -> Iterator[tuple[psutil.Process, Callable[[str], Job]]]:
    """Its server, once all is imported, and its substring search."""
    program = peers.agentsview()
    with Backend() as refuser:
        # It would report its use and fetch prices. What it asks of other hosts comes to this proxy, which refuses it.
        env = user.env | {"HTTPS_PROXY": refuser.url, "HTTP_PROXY": refuser.url, "NO_PROXY": "127.0.0.1,localhost"}
        env |= {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
        _command([program, "sync"], env | {"AGENTSVIEW_NO_DAEMON": "1"})()
        serve: Command = [program, "serve", "--port", "0", "--no-browser", "--no-sync", "--no-update-check"]
        with psutil.Popen(serve, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                (listening, *_) = eventually(lambda: [it for it in server.net_connections() if it.status == "LISTEN"])
                search: Command = [program, "session", "search", "--server", f"http://127.0.0.1:{listening.laddr.port}"]
                search = [*search, "--json", "--limit", "20", "--include-one-shot", "--include-automated"]
                yield server, lambda word: _command([*search, word], env)
            finally:
                server.terminate()


def _searches(user: Machine, wanted: str) -> Iterator[Row]:
    ask = _asker(user)
    with _agentsview(user) as (server, their_search):
        for label, word in (("a rare word", RARE.lower()), ("a common word", COMMON)):
            jobs: dict[str, Job] = {
                "search": _command([*user.program, "search", word, "--text"], user.env),
                "all": _command([*user.program, "search", word, "--text", "--all"], user.env),
                "page": lambda word=word: ask("history", text=word),  # type: ignore[misc]
                "agentsview": their_search(word),
                "grep": _command(["grep", "-rliF", word, user.settings.parent], user.env),
            }
            if word != COMMON:
                assert all(wanted[:8] in str(job()) for job in jobs.values())
            times = _medians(jobs, [server, user.daemon()])
            yield _compare(f"`search`, {label}", times["search"], "agentsview", times["agentsview"])
            yield _compare(f"History's search, {label}", times["page"], "agentsview", times["agentsview"])
            yield _compare(f"`search --all`, {label}", times["all"], "`grep -rliF`", times["grep"])


def _pages(user: Machine) -> Iterator[Row]:
    ask, pages = _asker(user), count(1)
    largest = max(user.json("sessions"), key=lambda one: one["tool_calls"])["session_id"]
    spans = ask("session", id=largest)["spans"]
    calls = iter([span[0] for span in spans if span[2] == "tool"][::-40])
    jobs: dict[str, Job] = {
        # Another page each time, since the daemon remembers titles.
        "A page of 50 titles": lambda: [one["title"][0] for one in ask("history", page=next(pages))["sessions"]],
        f"A call's text, among {len(spans):,} spans": lambda: ask("span", session=largest, id=next(calls))["sections"][
            1
        ],
    }
    for name, timing in _medians(jobs, [user.daemon()]).items():
        yield name, f"{time_text(timing.seconds)} (CPU {time_text(timing.cpu_seconds)})", "", ""


def run(folder: Path) -> Iterator[Row]:
    with machine(folder) as user:
        size, wanted = fill(user)
        yield f"{SESSIONS:,} sessions", f"{size / 1e6:,.0f} MB", "", ""
        yield from _pages(user)
        yield from _searches(user, wanted)

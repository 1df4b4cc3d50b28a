"""Commands and pages on a year of history."""

import shutil
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import histories
from benchmarks.measuring import BARE_PYTHON, Row, compare, job, machine, medians
from hooktrace.store import database
from tests.support.machine import Machine

SESSIONS = 4400
COMMANDS = ("--help", "status", "sessions", "show", "report", "report --by project", "report --since 7d")
PAGES = ("/metrics", "/api/live", "/api/history", "/api/session?id={}", "/api/report?since=30d", "/api/report")


def _fetcher(user: Machine, page: str) -> Callable[[], object]:
    url, _, token = user.run("ui", "--no-open").stdout.strip().partition("/#token=")
    latest = user.json("sessions", "--limit", "1")[0]["session_id"]
    request = urllib.request.Request(url + page.format(latest), headers={"Authorization": f"Bearer {token}"})

    def fetch() -> bytes:
        with urllib.request.urlopen(request) as response:
            return bytes(response.read())

    return fetch


def _fill(user: Machine, sessions: int) -> int:
    histories.write(user.settings.parent, sessions, histories.BARE)
    user.run("backfill")
    shutil.rmtree(user.settings.parent)
    with closing(database.connect(user.home)) as db:
        return int(db.execute("SELECT count(*) FROM spans").fetchone()[0])


def run(folder: Path) -> Iterator[Row]:
    with machine(folder / "year") as year, machine(folder / "new") as new:
        spans = _fill(year, SESSIONS)
        _fill(new, 1)
        yield (
            f"A year: {SESSIONS:,} sessions",
            f"{spans:,} spans",
            f"store: {year.home.store.stat().st_size / 2**20:.0f} MB",
            "",
        )
        jobs = {command: job([*year.program, *command.split()], year.env) for command in COMMANDS}
        times = medians(jobs | {"floor": job(BARE_PYTHON, year.env)}, 15)
        for command in COMMANDS:
            yield compare(f"`hooktrace {command}`", times[command], "`python3 -I -S -c pass`", times["floor"])
        for page in PAGES:
            times = medians({"year": _fetcher(year, page), "new": _fetcher(new, page)}, 15)
            yield compare(f"`{page.format('ID')}`", times["year"], "a store with one session", times["new"])

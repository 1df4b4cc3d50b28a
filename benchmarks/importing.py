"""Backfill, export and the report after them, beside `json.loads`, agent-session-otel and ccusage."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import histories, peers
from benchmarks.measuring import Command, Row, compare, job, machine, medians, watch
from tests.support.backend import Backend
from tests.support.machine import Machine

SESSIONS = {"small": 20, "usual": 240, "large": 2400}
OTHER_SHAPES = {"wordy": (histories.WORDY, 690), "short rows with large results": (histories.LARGE_RESULTS, 265)}
CCUSAGE_TOTALS = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadTokens": "cache_read_tokens",
    "cacheCreationTokens": "cache_write_tokens",
}


def _json_loads(folder: Path) -> float:
    start = time.perf_counter()
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as file:
            for line in file:
                json.loads(line)
    return time.perf_counter() - start


def _forget_the_store(user: Machine) -> None:
    user.run("purge", "--yes")


def _import(user: Machine, label: str) -> Iterator[Row]:
    floor = min(_json_loads(user.settings.parent) for _ in range(2))
    for name in ("first on this machine", "prices known"):
        _forget_the_store(user)
        ours = watch([*user.program, "backfill"], user.env)
        yield compare(
            f"Backfill, {label}, {name}, in {ours.megabytes:.0f} MB", ours.seconds, "`json.loads` on every line", floor
        )
    yield compare(
        f"Backfill again, {label}", watch([*user.program, "backfill"], user.env).seconds, "the first", ours.seconds
    )


def _report(user: Machine, label: str) -> Row:
    command: Command = [peers.ccusage(), "claude", "daily", "--offline", "--json"]
    theirs = json.loads(subprocess.run(command, env=user.env, check=True, capture_output=True).stdout)["totals"]
    ours = user.json("report")["total"]
    assert all(theirs[name] == ours[column] for name, column in CCUSAGE_TOTALS.items()), (theirs, ours)
    times = medians({"ours": job([*user.program, "report", "--json"], user.env), "theirs": job(command, user.env)}, 5)
    return compare(f"`report`, {label}, the same token totals", times["ours"], "ccusage", times["theirs"])


def _export(user: Machine, label: str, with_peer: bool) -> Iterator[Row]:
    with Backend() as backend:
        user.configure(destinations={"main": {"endpoint": backend.url}})
        alone = watch([*user.program, "backfill", "--export"], user.env)
        spans = user.json("status")["destinations"][0]["delivered"]
        assert spans == sum(len(request.spans) for request in backend.accepted)
        yield f"Export of {spans:,} stored spans, {label}", f"{spans / alone.seconds:,.0f} spans a second", "", ""
        if with_peer:
            _forget_the_store(user)
            ours = watch([*user.program, "backfill", "--export"], user.env)
            user.run("stop")
            options = [
                "export",
                "--vendor",
                "claude-code",
                "--format",
                "otlp",
                "--endpoint",
                f"{backend.url}/v1/traces",
            ]
            # On the usual size it encodes everything, but then drops a batch as too large and exits 1.
            theirs = watch([peers.python_program("agent-session-otel"), *options], user.env, check=False)
            ours_label, their_label = (
                f"Backfill with export, {label}, in {ours.megabytes:.0f} MB",
                f"agent-session-otel, in {theirs.megabytes:.0f} MB",
            )
            yield compare(ours_label, ours.seconds, their_label, theirs.seconds)


def run(folder: Path) -> Iterator[Row]:
    for name, sessions in SESSIONS.items():
        with machine(folder / name) as user:
            label = f"{histories.write(user.settings.parent, sessions) / 1e6:,.0f} MB"
            yield from _import(user, label)
            yield _report(user, label)
            # The peer would need about 14 GB of memory for the large one.
            yield from _export(user, label, with_peer=name != "large")
        shutil.rmtree(folder / name)
    for name, (shape, sessions) in OTHER_SHAPES.items():
        with machine(folder / "other") as user:
            yield from _import(user, f"{histories.write(user.settings.parent, sessions, shape) / 1e6:,.0f} MB, {name}")
        shutil.rmtree(folder / "other")

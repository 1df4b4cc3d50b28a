"""Upgrading and rebuilding a million spans that 0.1.0 stored, with their transcripts still there."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import histories
from benchmarks.measuring import Row, machine, time_text, watch
from benchmarks.queries import SESSIONS
from hooktrace.store import database
from tests.support.installation import install_release

STEPS = {"The upgrade from 0.1.0": "sessions", "`rebuild`": "rebuild", "`rebuild --reprice`": "rebuild --reprice"}
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def run(folder: Path) -> Iterator[Row]:
    with machine(folder / "user") as user:
        before = machine(folder / "user")
        size = histories.write(user.settings.parent, SESSIONS, histories.BARE)
        install_release(before, folder / "release")
        before.run("backfill")
        total = before.json("report")["total"]
        os.sync()
        for label, command in STEPS.items():
            seconds, megabytes = watch([*user.program, *command.split()], user.env)
            after = user.json("report")["total"]
            assert all(after[name] == total[name] for name in TOKENS), (total, after)
            with closing(database.connect(user.home)) as db:
                (spans,) = db.execute("SELECT count(*) FROM spans").fetchone()
            yield (
                f"{label}: {spans:,} spans, {size / 1e6:,.0f} MB of transcripts",
                f"{time_text(seconds)}, in {megabytes:.0f} MB",
                f"store: {user.home.store.stat().st_size / 2**20:.0f} MB",
                "",
            )

"""A store of each released format opens whole. Never rewrite one of these files: add the next."""

import sqlite3
from contextlib import closing

import pytest

from hooktrace.store import database, outbox, routes
from hooktrace.tracing.spans import SECOND
from tests.support.author import Author
from tests.support.expectations import whole_traces
from tests.support.golden import FIXTURES


@pytest.mark.parametrize("version", [1])
def test_sessions_totals_and_backlog_go_on(pipeline, version):
    one = pipeline()
    with closing(sqlite3.connect(":memory:")) as old:
        old.executescript((FIXTURES / f"stores/{version}.sql").read_text())
        old.backup(one.db)
    one.db.close()
    one.db, one.header = database.connect(one.home), b"1\x000\0\0\0"
    one.restart()
    assert outbox.backlog(one.db, routes.active(one.db, "traces")[0].key)[0] == 19

    session = Author(1_798_881_930 * SECOND, "00000000-0000-4000-8000-000000000001")
    session.post("b", agent_id="x").hook("SubagentStop", agent_id="x").post(
        "a", "Agent", tool_response={"agentId": "x"}
    )
    *_, resumed = traces = whole_traces(one.catch_up(session.hook("Stop").end()).spans())
    assert [trace.outcomes("turn") for trace in traces] == [["error"], ["ok", "interrupted"], ["ok", "ok"]]
    assert [len(resumed.of(kind)) for kind in ("model", "tool", "agent", "wait")] == [3, 3, 1, 1]
    assert one.metric("turns_total") == {"ok": 3, "error": 1, "interrupted": 1}

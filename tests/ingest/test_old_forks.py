"""A fork by a client that does not mark the rows that it copies."""

import pytest

from hooktrace.demo.script import Step
from tests.support.author import Author, rows_only

IDS = ["11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"]


@pytest.mark.parametrize(("parent_id", "fork_id"), [IDS, IDS[::-1]])
def test_fork_made_in_a_terminal_is_imported_after_its_parent(pipeline, parent_id, fork_id):
    parent = Author(session=parent_id, version="2.1.136").turn().turn()
    fork = Author(parent.wait(60).now, fork_id, version="2.1.136").turn()
    file = f"{fork.file}.jsonl"
    snapshots = [Step(fork.now, {"type": "file-history-snapshot"}, file)] * 3
    copies = [Step(step.at, step.record | {"sessionId": fork_id}, file) for step in rows_only(parent)]
    one = pipeline().write([*rows_only(parent), *snapshots, *copies, *rows_only(fork)])
    one.backfill()
    assert {session["session_id"]: session["turns"] for session in one.sessions()} == {parent_id: 2, fork_id: 1}

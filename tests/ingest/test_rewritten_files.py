"""A transcript that is truncated or replaced between two looks loses nothing, and counts nothing twice."""

import pytest
from msgspec import msgpack

from hooktrace.demo.script import Step
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.expectations import whole_traces

# Each takes the lines that were read and the new ones, which are three times as many.
REWRITES = {
    "emptied, and grown past its size": lambda old, new: new,
    "cut in half, and grown past its size": lambda old, new: old[: len(old) // 2] + new,
    "without its first rows": lambda old, new: old[len(old) // 2 :] + new,
    "with the same size": lambda old, new: new[: len(old)],
    "shorter": lambda old, new: new[: len(old) // 2],
    "with new rows in front": lambda old, new: new + old,
    "only appended to": lambda old, new: old + new,
}


class Reading:
    def __init__(self, one, how):
        self.one, self.how = one, how

    def __call__(self, script=()):
        if self.how == "backfill":
            self.one.write(rows_only(script)).backfill()
        else:
            self.one.catch_up(script)

    def forget_checksums(self):
        """As 0.1.0 saved its cursors."""
        for key, agent, blob in self.one.db.execute("SELECT session, agent, cursor FROM cursors").fetchall():
            older = msgpack.encode(msgpack.decode(blob)[:4])
            self.one.db.execute("UPDATE cursors SET cursor = ? WHERE session = ? AND agent = ?", (older, key, agent))
        self.one.restart()


@pytest.fixture(params=["live", "backfill"])
def read(request, pipeline):
    return Reading(pipeline(), request.param)


def work(session, agent, rounds):
    for _ in range(rounds):
        session.response(agent=agent).response(agent=agent) if agent else session.turn()
    return session.take()


@pytest.mark.parametrize("cursors", ["of today", "of 0.1.0"])
@pytest.mark.parametrize("agent", ["", "helper"])
@pytest.mark.parametrize("rewrite", REWRITES)
def test_every_response_counts_once(read, rewrite, agent, cursors):
    one, session = read.one, Author().start()
    if agent:
        read(session.prompt().hook("SubagentStart", agent_id=agent).take())
    read(before := work(session, agent, 4))
    if cursors == "of 0.1.0":
        read.forget_checksums()
    after = work(session.wait(10), agent, 12)
    path = one.claude / rows_only(before)[0].file
    kept = REWRITES[rewrite](rows_only(before), rows_only(after))
    path.write_bytes(b"".join(step.line(one.claude) for step in kept))
    one.now = session.now
    read()
    read(hooks_only(session.wait(10).end()))
    responses = {step.record["message"]["id"] for step in rows_only(before) + kept if "usage" in str(step.record)}
    (trace,) = whole_traces(one.spans())
    assert sorted(span["attributes"]["gen_ai.response.id"] for span in trace.of("model")) == sorted(responses)
    processes = trace.of("session") + trace.of("resume")
    assert sum(span["attributes"]["hooktrace.total.model_calls"] for span in processes) == len(responses)


def test_rest_of_a_half_read_response_is_not_taken_for_a_copy(pipeline):
    one, session = pipeline(), Author().start().turn().prompt()
    session.response(id="msg_in_several_rows_0001", usage={"output_tokens": 1}, stop="tool_use")
    one.catch_up(before := session.take())
    session.wait(10).response(use("a", "Read"), id="msg_in_several_rows_0001").result("a", is_error=True).stop()
    path = one.claude / rows_only(before)[0].file
    path.write_bytes(b"".join(step.line(one.claude) for step in rows_only(before)[2:]))
    (trace,) = whole_traces(one.catch_up(session.end()).spans())
    assert (trace.tools, one.sessions()[0]["output_tokens"]) == ([("Bash", "ok"), ("Read", "error")], 200)


@pytest.mark.parametrize("cursors", ["of today", "of 0.1.0"])
def test_file_that_is_only_touched_is_not_read_again(pipeline, cursors):
    read, session = Reading(pipeline(), "backfill"), Author().turn()
    read([*session, Step(session.now, {"type": "last-prompt"}, f"{session.file}.jsonl")])
    if cursors == "of 0.1.0":
        read.forget_checksums()
    revision = read.one.db.execute("SELECT revision FROM sessions").fetchone()
    (read.one.claude / f"{session.file}.jsonl").touch()
    read()
    assert read.one.db.execute("SELECT revision FROM sessions").fetchone() == revision

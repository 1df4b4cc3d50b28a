"""What the money bought: groupings by facts, pull requests, comparisons and findings."""

import csv
import uuid
from datetime import UTC, datetime

import pytest

from hooktrace.reports.period import Period
from hooktrace.reports.report import build
from hooktrace.store import sessions
from hooktrace.tracing.spans import DAY, SECOND
from tests.support.author import Author, rows_only, use
from tests.support.work import call, edit, on_branch, open_pull_request, run, run_failing

MONDAY = int(datetime(2026, 11, 30, 12, tzinfo=UTC).timestamp()) * SECOND


@pytest.fixture
def imported(pipeline):
    def load(*scripts):
        one = pipeline().write(rows_only([step for script in scripts for step in script]))
        one.backfill()
        return one

    return load


def rows(one, by, column, **options):
    return {row.key: getattr(row, column) for row in build(one.db, by, Period(zone=UTC), **options).rows}


def test_groupings_by_calendar_version_command_and_project(imported):
    sunday = run(Author(MONDAY - DAY, version="2.1.136").prompt(), "cd a && pytest").stop()
    monday = edit(run_failing(Author(MONDAY).prompt(), "uv run pytest"), "+a", "+b", "-c").stop()
    tuesday = run(Author(MONDAY + DAY, cwd="/w/blog").prompt(), "git commit", "[main abcdef1] x").stop()
    one = imported(sunday, monday, tuesday)
    assert rows(one, "week", "turns") == {"2026-11-23": 1, "2026-11-30": 2}
    assert rows(one, "month", "lines_added") == {"2026-11": 2, "2026-12": 0}
    assert rows(one, "version", "turns") == {"2.1.136": 1, "2.1.358": 2}
    assert rows(one, "command", "failed_tool_calls") == {"pytest": 1, "git commit": 0}
    assert rows(one, "day", "commits", project="blog") == {"2026-12-01": 1}
    assert rows(one, "command", "tool_calls", project="shop") == {"pytest": 2}
    assert [found.id for found in sessions.search(one.db, having={"command": "git commit"})] == [tuesday.session]


@pytest.mark.parametrize("pause", [0, 3600])
def test_pull_request_has_its_branch_and_what_its_session_did_before(imported, pause):
    first = Author(MONDAY).prompt().stop().wait(pause)
    script = on_branch(first, "main")
    script += on_branch(open_pull_request(edit(first.prompt(), "+a"), 1).stop().wait(pause), "topic")
    script += on_branch(open_pull_request(first.turn().wait(pause).prompt(), 2).stop().wait(pause).turn(), "main")
    review = on_branch(edit(Author(MONDAY + DAY).prompt(), "+b").stop(), "topic")
    elsewhere = on_branch(Author(MONDAY, cwd="/w/blog").turn(), "topic")
    one = imported(script, review, elsewhere, Author(MONDAY).turn())
    assert rows(one, "pr", "turns") == {"shop#1": 3, "shop#2": 2, "(none)": 3}
    assert rows(one, "pr", "model_calls") == {"shop#1": 6, "shop#2": 4, "(none)": 6}
    assert rows(one, "pr", "lines_added")["shop#1"] == 2
    assert sum(rows(one, "pr", "cost_usd").values()) == pytest.approx(build(one.db, "pr", Period()).total.cost_usd)


def test_comparison_has_the_period_before_and_medians_per_turn(machine):
    def turns(days_ago, model, outputs):
        session = Author(Author().now - days_ago * DAY)
        for output in outputs:
            session.prompt().response(model=model, usage={"output_tokens": output})
        return session

    old, new = "claude-haiku-4-5", "claude-opus-5-6"
    machine.spool(rows_only(turns(20, old, [7]) + turns(9, old, [100, 200, 9000]) + turns(2, new, [40, 60])))
    machine.run("backfill")
    report = machine.json("report", "--compare", "--by", "model")
    for figures, expected in ((report, (new, 2, 50)), (report["previous"], (old, 3, 200))):
        (row,) = figures["per_turn"]["rows"]
        assert (row["key"], row["turns"], row["output_tokens"]) == expected
        assert figures["per_turn"]["total"]["output_tokens"] == expected[2]
    assert ["Output", "200", "50", "-75%"] in map(str.split, machine.run("report", "--compare").stdout.splitlines())
    table = csv.DictReader(machine.run("report", "--compare", "--by", "model", "--csv").stdout.splitlines())
    assert [(row["model"], row["period"]) for row in table] == [(old, "before"), (new, "now")]


def test_findings_lead_to_their_largest_span_and_small_ones_are_left_out(imported):
    looping, reading = Author(MONDAY).prompt(), Author(MONDAY, cwd="/w/blog").prompt()
    for _ in range(5):
        run_failing(looping, "npm test", seconds=60)
    for _ in range(3):
        call(reading, "mcp__db__get", {}, "no", fails=True)
    for size in (30_000, 90_000, 500):
        call(reading, "Read", {"size": size}, "x" * size)
    one = imported(looping.stop(), reading.stop())
    found = {waste.kind: waste for waste in build(one.db, "day", Period()).waste}
    assert {kind: (waste.name, waste.count) for kind, waste in found.items()} == {
        "failing_tool": ("Bash", 5),
        "loop": ("npm test", 5),
        "oversized_results": ("Read", 2),
    }
    assert round(found["loop"].seconds) == 240
    spans = {span["span_id"]: span["attributes"] for span in one.spans("tool")}
    (loop,), (oversized,) = found["loop"].sessions, found["oversized_results"].sessions
    assert (loop.session_id, spans[loop.span_id]["hooktrace.loop.failures"]) == (looping.session, 5)
    assert (oversized.project, spans[oversized.span_id]["hooktrace.tool.result_bytes"]) == ("blog", 90_000)
    assert [waste.kind for waste in build(one.db, "day", Period(), project="shop").waste] == ["failing_tool", "loop"]


def test_rule_to_add_is_text_and_covers_only_what_was_always_approved(machine):
    session = Author().prompt()

    def ask(command, is_approved=True):
        call_id = uuid.uuid4().hex
        session.response(use(call_id, command=command)).wait(20)
        decision = {"permissionDecision": {"source": "user_temporary" if is_approved else "user_reject"}}
        if is_approved:
            session.row("call-started", toolUseId=call_id).result(call_id, **decision)
        else:
            session.result(call_id, "The user doesn't want to proceed.", is_error=True, **decision)

    for number in range(3):
        ask(f"cd api && uv run pytest -k case{number} 2>&1 | tail")
        ask("./deploy --dry-run")
        ask(f"rm -r build{number}")
        ask("git push")
    ask("git push", is_approved=False)
    machine.spool(rows_only(session.stop()))
    machine.run("backfill")
    (found,) = machine.json("report", "--text")["waste"]
    assert (found["rules"], found["sessions"][0]["title"]) == (
        ["Bash(uv run pytest *)", "Bash(./deploy --dry-run)"],
        "hello",
    )
    assert "Add Bash(uv run pytest *)" in machine.run("report", "--text").stdout
    assert "deploy" not in machine.run("report").stdout + machine.run("report", "--json").stdout


def test_slow_hooks_are_a_finding_that_leads_to_their_turn(pipeline):
    session = Author().start().turn().prompt().response(use("a", "Read")).pre("a", "Read").wait(3)
    one = pipeline().catch_up(session.post("a", "Read", duration_ms=5).result("a").stop().end())
    (finding,) = build(one.db, "day", Period()).waste
    assert (finding.kind, finding.count, round(finding.seconds)) == ("slow_hooks", 1, 3)
    assert one.spans("turn")[1]["span_id"] in str(finding)

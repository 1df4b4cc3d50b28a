"""What calls did, from hooks alone, from the transcript alone, and from both."""

import pytest

from hooktrace.store import sessions
from hooktrace.tracing import attributes as attr
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.work import call, edit, run, run_failing


@pytest.fixture(params=["hooks", "rows", "both"])
def calls_of(request, pipeline):
    def trace(session, *names):
        one, script = pipeline(), session.stop().end()
        if request.param == "rows":
            one.write(rows_only(script)).backfill()
        else:
            one.catch_up(hooks_only(script) if request.param == "hooks" else script)
        spans = sorted(one.spans("tool"), key=lambda span: span["start_unix_nano"])
        return [tuple(span["attributes"].get(name) for name in names) for span in spans]

    return trace


def test_exit_code_is_the_commands_own_or_absent(calls_of):
    session = run_failing(run(Author().start().prompt(), "pytest"), "cargo build", "Exit code 101\nerror")
    run(session, "grep x y", returnCodeInterpretation="No matches found")
    run(session, "npm run dev", backgroundTaskId="b1")
    run_failing(session, "sleep 999", "Command timed out")
    call(session, "Read", {"file_path": "x"}, "Exit code 3", fails=True)
    assert calls_of(session, attr.COMMAND_FAMILY, attr.EXIT_CODE) == [
        *[("pytest", 0), ("cargo build", 101), ("grep", 1)],
        *[("npm dev", None), ("sleep", None), (None, None)],
    ]


def test_size_is_that_of_the_text_that_the_model_gets(calls_of):
    session = run(Author().start().prompt(), "ls", 'é\n"', stdout="far more than the model was given")
    call(session, "Grep", {}, [{"type": "text", "text": "ab"}, {"type": "text", "text": "c"}])
    run(session, "true", "")
    assert calls_of(session, attr.RESULT_BYTES) == [(4,), (3,), (0,)]


def test_lines_count_only_for_an_edit_that_was_applied(calls_of):
    session = edit(Author().start().prompt(), " same", "-old", "+new", "++more", "\\ No newline at end of file")
    call(session, "Write", {"content": "a\nb"}, record={"type": "create", "content": "a\nb", "structuredPatch": []})
    call(session, "Edit", {"old_string": "a", "new_string": "b"}, "String not found", fails=True)
    assert calls_of(session, attr.LINES_ADDED, attr.LINES_REMOVED) == [(2, 1), (2, 0), (None, None)]


def test_only_a_call_that_made_a_commit_or_pull_request_has_it(calls_of):
    session, address = Author().start().prompt(), "https://example.com/acme/shop/pull/7"
    run(session, "git cherry-pick x", gitOperation={"commit": {"sha": "abc1234"}})
    run_failing(session, "git commit -m x && git push", "Exit code 1\n[main (root-commit) 1234abc] x\nrejected")
    run(session, "git commit -qm x", "")
    run(session, "gh pr create", address)
    run(session, "echo git commit; cat log", "[main 1234abc] x")
    run(session, "git commit -qm x; true", "no changes added to commit")
    run_failing(session, "gh pr create", f"Exit code 1\na pull request already exists:\n{address}")
    run(session, "gh pr comment 7", address, gitOperation={"pr": {"number": 7, "action": "commented"}})
    run(session, "git revert x", gitOperation={"commit": {"sha": "hunter2"}})
    assert calls_of(session, attr.COMMITTED, attr.COMMIT, attr.PULL_REQUEST) == [
        *[(True, "abc1234", None), (True, "1234abc", None), (True, None, None), (None, None, "7")],
        *[(None, None, None)] * 5,
    ]


def test_loop_is_the_same_failure_with_nothing_changed_in_between(calls_of):
    session = Author().start().prompt()
    for number in range(3):
        run_failing(session, f"pytest {number}")
        edit(run_failing(session, "pytest"), "+fix")
    for _ in range(4):
        call(run_failing(session, "npm test"), "Read", {"file_path": "x"})
    run_failing(run(session, "npm test"), "npm test")
    assert [one for one in calls_of(session, attr.COMMAND_FAMILY, attr.LOOP_FAILURES) if one[1]] == [
        ("npm test", 3),
        ("npm test", 4),
    ]


def test_open_session_shows_a_loop_until_it_ends(pipeline):
    one, session = pipeline(), Author().start().prompt()

    def loop():
        (summary,) = sessions.running(one.catch_up(session.take()).db)
        one.restart()
        session.wait(10)
        return summary.activity.loop

    run_failing(run_failing(session, "make"), "make")
    assert not loop()
    run_failing(session, "make")
    assert (loop().family, loop().failures) == ("make", 3)
    run(session, "make")
    assert not loop()
    assert one.metric("loops_total") == {"Bash": 1}


def test_subagents_lines_are_estimated_where_its_transcript_has_no_patch(pipeline):
    session = Author().prompt().response(use("a", "Agent"))
    session.response(use("e", "Edit", old_string="a\nb", new_string="a\nc\nd"), agent="x").result("e", agent="x")
    one = pipeline().write(rows_only(session.result("a", toolUseResult={"agentId": "x"}).stop()))
    one.backfill()
    (facts,) = [span["attributes"] for span in one.spans("tool") if span["name"].endswith("Edit")]
    assert [facts[name] for name in (attr.LINES_ADDED, attr.LINES_REMOVED, attr.LINES_ESTIMATED)] == [2, 1, True]

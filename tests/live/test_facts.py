"""What calls did, with the real client and real git: traced live, from hooks alone, and from the transcript alone."""

import json
import subprocess
import sys

import pytest

from hooktrace.tracing import attributes as attr
from tests.realclient import mcp_server
from tests.realclient.scenarios import DONE, agent, bash, read, tools
from tests.realclient.scripted_api import play
from tests.support.tools import CLIENTS, NEWEST_CLIENT

ALLOW = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}


def git(claude, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=claude.project, env=claude.env, text=True).strip()


def work(claude, *flags):
    (claude.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    (skill := claude.project / ".claude/skills/tidy/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidies\n---\nTidy up.\n")
    for arguments in (("init", "-b", "topic"), ("add", "."), ("commit", "-m", "Begin")):
        git(claude, *arguments)
    # There is no forge here, so this stands in for gh, and prints what it does.
    (gh := claude.root / "bin" / "gh").write_text("#!/bin/sh\necho https://github.com/acme/shop/pull/42\n")
    gh.chmod(0o755)
    claude.add_hook("PreToolUse", f"grep -q 'touch a' && echo '{json.dumps(ALLOW)}'; exit 0")
    claude.machine.run("install")
    notes, new = (str(claude.project / name) for name in ("notes.txt", "new.txt"))
    calls = [
        ("Edit", {"file_path": notes, "old_string": "hello", "new_string": "one\ntwo"}),
        ("Write", {"file_path": new, "content": "1\n2\n3\n"}),
        *map(bash, ("git add . && git commit -m Work", "gh pr create --fill", "touch a", "rm a")),
        *[bash("ls missing")] * 3,
        *(("mcp__my_db__get", {}), ("Skill", {"skill": "tidy"})),
    ]
    # The subagent takes longer than a finished call waits for its row.
    parallel = tools(agent(play(DONE | {"delay": 2}), run_in_background=False), read(claude))
    servers = {"mcpServers": {"my.db": {"command": sys.executable, "args": [mcp_server.__file__]}}}
    return claude.run(
        play(parallel, *map(tools, calls), DONE),
        *("--allowedTools", "Edit,Write,Skill,Bash(git:*),Bash(gh:*),mcp__my_db", "--disallowedTools", "Bash(rm:*)"),
        *("--mcp-config", json.dumps(servers), *flags),
    )


def values(spans, *names, kind="tool"):
    found = [span["attributes"] for span in sorted(spans, key=lambda span: span["end_unix_nano"])]
    return [tuple(map(one.get, names)) for one in found if one[attr.KIND] == kind and names[0] in one]


def check_calls(claude, spans, unmeasured=()):
    assert values(spans, attr.COMMAND_FAMILY, attr.EXIT_CODE, attr.LOOP_FAILURES) == [
        *[("git commit", 0, None), ("gh pr", 0, None), ("touch", 0, None), ("rm", None, None)],
        *[("ls", 2, None), ("ls", 2, None), ("ls", 2, 3)],
    ]
    assert values(spans, attr.LINES_ADDED, attr.LINES_REMOVED) == [(2, 1), (3, 0)]
    assert values(spans, attr.COMMIT) == [(git(claude, "rev-parse", "--short", "HEAD"),)]
    assert values(spans, attr.PULL_REQUEST) == [("42",)]
    assert values(spans, attr.PERMISSION_MODE) == [("default",)] * 13
    sizes = dict(values(spans, attr.TOOL_NAME, attr.RESULT_BYTES))
    assert tuple(name for name, size in sizes.items() if size is None) == unmeasured
    assert sizes["mcp__my_db__get"] == len("hunter2")


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
def test_live_and_imported_calls_say_what_they_did(claude, pipeline):
    session, machine = work(claude)["session_id"], claude.machine
    machine.run("flush")
    importer = pipeline()
    importer.backfill(claude.settings.parent / "projects")
    for spans in (machine.json("show", session)["spans"], importer.spans()):
        check_calls(claude, spans)
        if NEWEST_CLIENT in str(claude.binary):
            deciders = dict(values(spans, attr.COMMAND_FAMILY, attr.DECIDED_BY))
            assert [deciders[family] for family in ("git commit", "touch", "rm")] == ["rule", "hook", "rule"]
            assert values(spans, attr.MCP_SERVER, kind="model") == [("my.db",)]
            assert values(spans, attr.SKILL, attr.EFFORT, kind="model") == [("tidy", "medium")]
    report = machine.json("report", "--by", "pr")
    assert [(row["key"], row["lines_added"], row["commits"]) for row in report["rows"]] == [("shop#42", 5, 1)]
    assert report["rows"][0]["cost_usd"] == pytest.approx(report["total"]["cost_usd"])
    assert 'hooktrace_pull_requests_total{project="shop"} 1.0' in machine.metrics()


def test_hooks_alone_say_what_calls_did(claude):
    session = work(claude, "--no-session-persistence")["session_id"]
    claude.machine.run("flush")
    # Its batch ends too late for the Read beside the subagent.
    check_calls(claude, claude.machine.json("show", session)["spans"], unmeasured=("Read",))

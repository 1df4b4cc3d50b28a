"""The real client, through an installed hooktrace, with nothing else started by hand."""

import json
import subprocess
import sys

import pytest

from tests.realclient import mcp_server
from tests.realclient.client import DUMMY_KEY
from tests.realclient.scenarios import DONE, SCENARIOS, bash, read, tools
from tests.realclient.scripted_api import play
from tests.support import expectations
from tests.support.collector import Collector
from tests.support.machine import eventually
from tests.support.tools import CLIENTS, tool


def stored_spans(claude):
    machine = claude.machine
    machine.run("flush")
    assert not machine.json("status")["dropped"]
    return [span for one in machine.json("sessions") for span in machine.json("show", one["session_id"])["spans"]]


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_one_whole_trace_arrives_at_a_collector(claude, tmp_path, protocol):
    with Collector(tmp_path / "collector") as collector:
        claude.machine.run("install", "--endpoint", collector.urls[protocol], "--protocol", protocol)
        first = tools(read(claude), read(claude, "missing.txt"), bash("echo hi"))
        result = claude.run(play(first, tools(bash("echo TOKEN=hunter2; ls missing")), DONE))
        eventually(lambda: "session" in [span["kind"] for span in collector.spans])
        assert DUMMY_KEY not in str(claude.machine.daemon().environ())
    (trace,) = expectations.check("parallel_tools", collector.spans)
    expectations.assert_tokens_equal(trace.spans, claude.api.served)
    assert trace.spans[0]["trace_id"] == result["session_id"].replace("-", "")
    assert trace.cost == pytest.approx(result["total_cost_usd"], abs=1e-12)
    assert {(span["kind"], span["otlp_kind"]) for span in trace.spans} == {
        ("session", 1),
        ("turn", 1),
        ("tool", 1),
        ("model", 3),
    }
    assert all((span["otlp_status"] == 2) == (span["outcome"] == "error") for span in trace.spans)
    assert "hunter2" not in collector.text


def test_session_run_while_the_collector_is_down_arrives_whole(claude, tmp_path):
    collector = Collector(tmp_path / "collector")
    claude.machine.run("install", "--endpoint", collector.urls["http/protobuf"])
    SCENARIOS["foreground_subagents"](claude)
    assert "connection refused" in claude.machine.run("flush", "--timeout", "6", check=False).stderr
    claude.machine.run("stop")
    with collector:
        claude.machine.run("flush")
    expectations.check("foreground_subagents", collector.spans)
    expectations.assert_tokens_equal(collector.spans, claude.api.served)


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
def test_hook_wired_twice_counts_once(claude):
    claude.machine.run("install")
    # The client runs identical commands only once.
    for event, (group,) in json.loads(claude.settings.read_text())["hooks"].items():
        claude.add_hook(event, f"echo >>{claude.root}/ran; {group['hooks'][0]['command']}")
    SCENARIOS["parallel_tools"](claude)
    expectations.check("parallel_tools", stored_spans(claude))
    events = [json.loads(line)["event"] for line in claude.machine.run("events", "--json").stdout.splitlines()]
    assert len(events) == (claude.root / "ran").read_text().count("\n")
    assert events.count("PreToolUse") == 4


def test_mcp_tools_and_skills(claude):
    claude.machine.run("install")
    skill = claude.project / ".claude/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Tidies up\n---\nTidy up.\n")
    servers = json.dumps({"mcpServers": {"my.db": {"command": sys.executable, "args": [mcp_server.__file__]}}})
    script = play(tools(("mcp__my_db__get", {}), ("mcp__my_db__fail", {})), tools(("Skill", {"skill": "tidy"})), DONE)
    claude.run(script, "--allowedTools", "mcp__my_db,Skill", "--mcp-config", servers)
    claude.run("/tidy")
    called, typed = expectations.whole_traces(stored_spans(claude))
    assert called.tools == [("Skill", "ok"), ("mcp__my_db__fail", "error"), ("mcp__my_db__get", "ok")]
    names = [
        span["attributes"].get("hooktrace.mcp.server") or span["attributes"]["hooktrace.skill.name"]
        for span in called.of("tool")
    ]
    assert names == ["my.db", "my.db", "tidy"]
    assert [turn["attributes"]["hooktrace.skill.name"] for turn in typed.of("turn")] == ["tidy"]


def test_worktrees_still_work(claude):
    git = [tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ("init -b main", "add .", "commit -m start"):
        subprocess.run([*git, *command.split()], cwd=claude.project, check=True, capture_output=True)
    claude.machine.run("install")
    assert not claude.run(play(tools(bash("echo hi")), DONE), "--worktree", "tax")["is_error"]
    (trace,) = expectations.whole_traces(stored_spans(claude))
    facts = trace.of("tool")[0]["attributes"]
    assert (facts["hooktrace.project"], facts["vcs.ref.head.name"]) == ("shop", "worktree-tax")


def test_client_works_on_when_the_package_is_gone(claude):
    claude.machine.run("install")
    claude.settings.write_text(claude.settings.read_text().replace("hooktrace/hook.sh", "gone/hook.sh"))
    assert claude.run(play(tools(bash("echo hi")), DONE))["result"] == "done"


def test_repository_cannot_redirect_data_or_turn_content_on(claude, backend):
    claude.machine.run("install")
    own = claude.project / ".hooktrace"
    own.mkdir()
    (own / "config.toml").write_text(f'[capture]\nprompts = true\n[destinations.x]\nendpoint = "{backend.url}"\n')
    variables = {"HOOKTRACE_HOME": str(own), "XDG_CONFIG_HOME": str(own), "OTEL_EXPORTER_OTLP_ENDPOINT": backend.url}
    (claude.project / ".claude").mkdir()
    (claude.project / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    claude.run(play(DONE))
    spans = stored_spans(claude)
    assert (len(spans), backend.seen, "PLAY" in str(spans)) == (3, [], False)


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
def test_slowly_streamed_response_whose_first_call_ends_before_it_does(claude):
    claude.machine.run("install")
    claude.run(play(tools(read(claude), bash("echo hi")) | {"pause": 1.5}, DONE | {"pause": 1}))
    (trace,) = expectations.whole_traces(stored_spans(claude))
    assert (trace.outcomes("turn"), trace.tools) == (["ok"], [("Bash", "ok"), ("Read", "ok")])
    expectations.assert_tokens_equal(
        [span for span in trace.spans if "gen_ai.response.id" in span["attributes"]], claude.api.served
    )
    assert expectations.seconds(trace.of("model")[0]) > 4

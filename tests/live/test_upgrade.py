"""The real client, on a machine where hooktrace is upgraded."""

from tests.realclient.scenarios import DONE, bash, read, tools
from tests.realclient.scripted_api import play
from tests.support import expectations
from tests.support.collector import Collector
from tests.support.installation import install_release, upgrade
from tests.support.machine import eventually


def test_session_that_is_open_during_the_upgrade_arrives_whole(claude, tmp_path):
    collector, machine = Collector(tmp_path / "collector"), claude.machine
    package = install_release(machine, tmp_path / "venv")
    machine.run("install", "--endpoint", collector.urls["http/protobuf"])
    go_on = claude.project / "go-on"
    wait = bash(f"until [ -e {go_on} ]; do sleep 0.1; done")
    with claude.start(play(tools(read(claude)), tools(wait), DONE), "--allowedTools", "Bash") as client:
        try:
            eventually(lambda: len(claude.api.served) >= 2, timeout=60)
            # The old daemon has the session open, and spans that no backend has taken.
            eventually(lambda: machine.json("status")["destinations"][0]["backlog"], timeout=60)
            upgrade(package)
        finally:
            go_on.touch()
        client.communicate(timeout=120)
    with collector:
        machine.run("flush")
    (trace,) = expectations.whole_traces(collector.spans)
    assert (trace.outcomes("turn"), trace.tools) == (["ok"], [("Bash", "ok"), ("Read", "ok")])
    expectations.assert_tokens_equal(trace.spans, claude.api.served)
    assert not machine.json("status")["dropped"]

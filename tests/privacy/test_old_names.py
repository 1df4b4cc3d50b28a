"""What 0.1.0 stored as a name without the client's confirmation is gone after the upgrade."""

from contextlib import closing

from hooktrace.store import database
from tests.support.author import Author, use
from tests.support.installation import install_release, upgrade
from tests.support.machine import Machine
from tests.support.secrets import MARK, leaks

PROFILE = "application-inference-profile/a1b2c3d4e5f6"


def sessions():
    first = Author(cwd=f"/var/home/{MARK}")
    first.file = f"projects/-var-home-{MARK}/{first.session}"
    first.start().prompt(f"<command-name>{MARK}</command-name>").tool("mcp__db__get")
    for call, name in (("a", f"Bash({MARK})"), ("b", f"mcp__{MARK}__get")):
        first.response(use(call, name)).result(call, "<tool_use_error>Error: No such tool available", is_error=True)
    member = {"agent_id": f"a{MARK}-0123456789abcdef", "agent_type": MARK}
    first.hook("SubagentStart", **member).response(agent=member["agent_id"]).hook("SubagentStop", **member)
    first.hook("PostModelSwitch", to_model=MARK).response(model=f"arn:aws:bedrock:us-east-1:{MARK}:{PROFILE}")
    first.stop().wait(5).hook("UserPromptExpansion", command_name="deploy")
    first.prompt_id = first[-1].record["prompt_id"] = "next"
    first.hook("UserPromptSubmit").stop().end()
    return [*first, *Author().start().prompt().response(use("c", MARK), use("d", "Skill", skill=MARK))]


def test_stored_and_unsent_names_are_cleaned(tmp_path, backend):
    backend.answer = lambda request: 503
    with Machine(tmp_path / "machine") as machine:
        package = install_release(machine, tmp_path / "venv")
        machine.configure(destinations={"main": {"endpoint": backend.url}})
        machine.spool(sessions())
        machine.run("reconcile")
        machine.run("stop")
        assert leaks(machine.home.state)
        upgrade(package)
        backend.seen.clear()
        backend.answer = lambda request: 200
        machine.run("flush")
        names = {span.name for span in backend.spans}
        assert names >= {
            "execute_tool unknown",
            "execute_tool mcp__db__get",
            f"chat {PROFILE}",
            "invoke_agent teammate",
        }
        skills = [one for span in backend.spans for one in span.attributes if one.key == "hooktrace.skill.name"]
        assert [skill.value.string_value for skill in skills] == ["deploy"]
        assert 'tool="mcp__db__get"' in machine.metrics()
        assert leaks(machine.home.spool, backend, machine=machine) == []
    with closing(database.connect(machine.home)) as db:
        # The store keeps a transcript's path, which has the working folder in it.
        db.execute("UPDATE states SET transcript = ''")
        assert not [line for line in db.iterdump() if MARK in line or MARK.encode().hex().upper() in line]

"""The managed install of docs/teams.md, with the real client and users other than root."""

import json
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import pytest
import tomlkit

from tests.fleet.host import Host
from tests.fleet.pages import examples
from tests.fleet.servers import ReservedPort
from tests.fleet.work import Ledger, resources, short_prompt
from tests.realclient.client import Client
from tests.support.machine import eventually
from tests.support.tools import CLIENTS, NEWEST_CLIENT, client_binary

STATUS_OF_METRICS = """import sys, urllib3
print(urllib3.request("GET", sys.argv[1] + "/metrics", headers={"Authorization": "Bearer " + sys.argv[2]}).status)"""


class User:
    def __init__(self, host, uid, version, settings):
        self.host, self.uid = host, uid
        self.client = Client(client_binary(version), host.folder / str(uid))
        self.machine = host.machine_of(uid, self.client.home)
        if settings:
            self.machine.configure(**settings)
        # Home folders are open to all here, as on many systems, so that any privacy is hooktrace's own.
        host.administer('chown -Rh "$1:$1" "$2"; chmod -R a+rX "$2"', str(uid), self.client.root)

    def run(self, *command):
        return subprocess.run(
            self.host.as_user(self.uid, *command),
            env=self.client.env | self.machine.env | {"WORKING_FOLDER": str(self.client.project)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def use_claude(self, words=""):
        prompt = f"{words}\n{short_prompt(self.client)}"
        result = json.loads(self.run(self.client.binary, "-p", prompt, "--output-format", "json").stdout)
        # Before any command, which would start a daemon by itself.
        eventually(self.machine.home.daemon_info.exists, timeout=60)
        self.machine.run("flush", "--timeout", 90)
        return result


@pytest.fixture
def host(tmp_path):
    with Host(tmp_path / "host") as host:
        _, add_hooks = examples("teams", "Managed install", "sh")
        host.administer(add_hooks)
        yield host


@pytest.fixture
def user(host):
    with ExitStack() as stack:

        def log_in(uid, version=NEWEST_CLIENT, **settings):
            user = User(host, uid, version, settings)
            stack.callback(user.client.api.shutdown)
            stack.enter_context(user.machine)
            return user

        yield log_in


def write_system_file(host, backend, **more):
    (example,) = examples("teams", "The system file", "toml")
    settings = tomllib.loads(example) | more
    settings["destinations"]["gateway"]["endpoint"] = backend.url
    host.write("/etc/hooktrace/config.toml", tomlkit.dumps(settings))


def test_two_users_are_both_traced_and_cannot_read_each_others_data(host, user, backend):
    write_system_file(host, backend)
    users, ledger, port = [user(61001, CLIENTS[0]), user(61002, CLIENTS[1])], Ledger(), ReservedPort()
    for one in users:
        one.machine.env["HOOKTRACE_LISTEN"] = f"127.0.0.1:{port.number}"
        result = one.use_claude()
        ledger.add_run(one.client, result)
        assert [session["session_id"] for session in one.machine.json("sessions")] == [result["session_id"]]
        assert not one.machine.settings.exists()

    ledger.assert_traced_in(backend)
    assert len({resource["service.instance.id"] for resource in resources(backend)}) == 2
    assert {resource["hooktrace.team"] for resource in resources(backend)} == {"payments"}
    assert {request.headers["authorization"] for request in backend.seen} == {"Bearer TOKEN"}

    urls = {one: one.machine.json("status")["daemon"]["url"] for one in users}
    assert [url.endswith(f":{port.number}") for url in urls.values()] == [True, False]
    for owner, other in (users, users[::-1]):
        home, url = owner.machine.home, urls[owner]
        assert other.run("cat", owner.client.project / "notes.txt").returncode == 0
        for look in (
            ["cat", home.store],
            ["cat", home.metrics_token],
            ["cat", home.web_token],
            ["cat", home.log],
            ["ls", home.spool],
        ):
            assert subprocess.run(look, capture_output=True).returncode == 0
            assert "Permission denied" in other.run(*look).stderr
        ask = [sys.executable, "-c", STATUS_OF_METRICS, url]
        assert (
            other.run(*ask, "").stdout
            == other.run(*ask, other.machine.home.metrics_token.read_text()).stdout
            == "401\n"
        )
        assert owner.run(*ask, home.metrics_token.read_text()).stdout == "200\n"


@pytest.mark.parametrize("locked", [True, False])
def test_the_system_file_can_lock_capture_off_against_the_users_own(host, user, backend, locked):
    write_system_file(host, backend, capture={"locked": locked})
    one = user(61001, capture={"prompts": True, "locked": False})
    one.use_claude("the merger is on Friday")

    stored = b"".join(file.read_bytes() for file in one.machine.home.state.glob("store.db*"))
    sent = b"".join(request.body for request in backend.seen)
    assert backend.spans
    assert (b"merger" in stored, b"merger" in sent) == (not locked, not locked)


def test_a_user_cannot_redirect_the_system_destination(host, user, backend):
    write_system_file(host, backend)
    own = {"endpoint": f"{backend.url}/mine"}
    user(61001, destinations={"gateway": own, "system.gateway": own}).use_claude()

    def spans_at(path):
        return {span.span_id for request in backend.accepted if request.path == path for span in request.spans}

    assert spans_at("/v1/traces") == spans_at("/mine/v1/traces") != set()
    assert not any("authorization" in request.headers for request in backend.seen if "mine" in request.path)


def test_a_user_with_no_login_name_is_named_by_number(host, user, backend):
    write_system_file(host, backend, identity="name")
    user(61001).use_claude()
    assert {resource["user.name"] for resource in resources(backend)} == {"61001"}


def test_a_running_daemon_follows_the_system_file_and_doctor_is_content(host, user, backend):
    write_system_file(host, backend)
    one = user(61001)
    one.use_claude()
    assert [finding for finding in one.machine.json("doctor")["findings"] if finding["level"] == "error"] == []

    write_system_file(host, backend, team="search")
    one.use_claude()

    assert [resources(backend)[end]["hooktrace.team"] for end in (0, -1)] == ["payments", "search"]

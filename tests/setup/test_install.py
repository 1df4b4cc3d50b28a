import json
import stat
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooktrace import config
from hooktrace.claude.catalogue import EVENTS
from hooktrace.errors import HooktraceError
from hooktrace.setup import hooks
from hooktrace.setup.settings_file import SettingsFile
from tests.support.author import Author
from tests.support.machine import Machine

THEIRS = {
    "model": "opus",
    "env": {"NOTE": "café \ud83d"},
    "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}], "Future": []},
}


def write_settings(machine, data):
    machine.settings.parent.mkdir(parents=True, exist_ok=True)
    machine.settings.write_bytes(data if isinstance(data, bytes) else json.dumps(data, indent=4).encode())


def wired(path):
    return set(hooks.installed(json.loads(path.read_text())))


def configuration(machine):
    return tomllib.loads(machine.home.config_file.read_text())


def test_install_twice_and_uninstall_leave_the_users_settings(machine):
    write_settings(machine, THEIRS)
    original = machine.settings.read_bytes()
    machine.run("install")
    installed = machine.settings.read_bytes()
    assert json.loads(installed)["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert installed.startswith(b'{\n    "model"')
    assert "Already wired" in machine.run("install").stdout
    assert machine.settings.read_bytes() == installed
    assert machine.settings.with_name("settings.json.hooktrace-backup").read_bytes() == original
    machine.run("uninstall")
    assert json.loads(machine.settings.read_text()) == THEIRS
    assert "has no hooks" in machine.run("uninstall").stdout


def test_symlink_and_mode_are_kept(machine):
    target = machine.folder / "dotfiles/claude.json"
    target.parent.mkdir()
    target.write_text("{}")
    target.chmod(0o640)
    machine.settings.parent.mkdir()
    machine.settings.symlink_to(target)
    machine.run("install")
    assert (machine.settings.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o640)
    assert "Stop" in wired(target)


def test_dry_run_changes_nothing_and_shows_no_header(machine):
    output = machine.run("install", "--dry-run", "--endpoint", "http://127.0.0.1:9", "--header", "key=hunter2").stdout
    assert "Would wire" in output
    assert "hunter2" not in output
    assert not any(machine.folder.iterdir())


@pytest.mark.parametrize(
    "data", [b"", b"\n", b'\xef\xbb\xbf{"a": 1}', b'{\r\n\t"a": 1\r\n}\r\n\r\n', b'{"hooks": null}']
)
def test_file_as_people_save_it(machine, data):
    write_settings(machine, data)
    machine.run("install")
    assert "Stop" in wired(machine.settings)
    assert (b"\r\n" in machine.settings.read_bytes()) == (b"\r\n" in data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{\n "a": 1,\n "b": 2,\n}', "line 3: trailing comma"),
        (b'{\n // mine\n "a": 1}', "line 2: comments are not allowed"),
        (b"[]", "not a JSON object"),
        (b'{"hooks": []}', '"hooks" is not an object'),
        (b'{"hooks": {"Stop": "x"}}', '"hooks.Stop" is not a list'),
        ('{"a": 1}'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_file_that_cannot_be_used_is_left_untouched(machine, data, message):
    write_settings(machine, data)
    result = machine.run("install", "--endpoint", "http://127.0.0.1:9", check=False)
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert machine.settings.read_bytes() == data
    assert not machine.home.config_file.exists()


def test_spaces_and_quotes_in_paths(tmp_path):
    with Machine(tmp_path / 'it\'s my "home" $x `y`') as machine:
        machine.run("install")
        machine.hook({"session_id": "s", "hook_event_name": "SessionStart"})
        machine.run("flush")
        assert len(machine.json("sessions")) == 1
        assert machine.json("doctor")["ok"]


@pytest.mark.parametrize(
    ("version", "count"), [("2.0.72", 12), ("2.1.84", 24), ("2.1.136", 27), ("2.1.358", 32), (None, 24)]
)
def test_only_events_that_the_client_knows_are_wired(machine, version, count):
    machine.run("install", "--client-version", "2.1.358")
    machine.run("install", *(["--client-version", version] if version else []))
    events = wired(machine.settings)
    assert len(events) == count
    assert events <= set(EVENTS) - {"WorktreeCreate", "WorktreeRemove", "MessageDisplay"}


def test_hooks_are_synchronous_shell_commands():
    (group,) = hooks.wire({}, ["Stop"], "x")["hooks"]["Stop"]
    assert group == {"hooks": [{"type": "command", "command": "x"}]}


def test_scopes_and_claude_config_dir(machine):
    project = machine.folder / "project"
    project.mkdir()
    for scope, name in (("project", "settings.json"), ("local", "settings.local.json")):
        machine.run("install", "--scope", scope, cwd=project)
        assert wired(project / ".claude" / name)
    refused = machine.run("install", "--scope", "project", "--endpoint", "http://127.0.0.1:9", cwd=project, check=False)
    assert "--scope user" in refused.stderr
    machine.run("install", env={"CLAUDE_CONFIG_DIR": str(machine.folder / "other")})
    assert wired(machine.folder / "other/settings.json")
    assert not machine.settings.exists()


def test_otel_variables_are_copied_and_the_users_comments_stay(machine):
    machine.home.config.mkdir(parents=True)
    machine.home.config_file.write_bytes(b"\xef\xbb\xbf# mine\r\n[capture]\r\nprompts = true\r\n")
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": "https://127.0.0.1:9",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20a=b",
        "OTEL_EXPORTER_OTLP_TIMEOUT": "2500",
        "OTEL_SERVICE_NAME": "agents",
        "OTEL_RESOURCE_ATTRIBUTES": "cost.center=7",
    }
    machine.run("install", env=variables)
    loaded = config.load(machine.home, {})
    default = loaded.destinations["default"]
    assert (default.protocol, default.timeout_seconds) == ("grpc", 2.5)
    assert default.headers["Authorization"].get_secret_value() == "Bearer a=b"
    assert (loaded.service_name, loaded.resource, loaded.capture.prompts) == ("agents", {"cost.center": "7"}, True)
    assert "# mine" in machine.home.config_file.read_text()
    assert stat.S_IMODE(machine.home.config_file.stat().st_mode) == 0o600


def test_credentials_for_one_backend_do_not_follow_to_another(machine):
    machine.run("install", "--endpoint", "http://127.0.0.1:9", "--header", "key=one")
    machine.run("install", "--endpoint", "http://127.0.0.1:9/otlp")
    assert configuration(machine)["destinations"]["default"]["headers"] == {"key": "one"}
    other = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:7", "OTEL_EXPORTER_OTLP_HEADERS": "other=two"}
    assert list(config.load(machine.home, other).destinations["default"].headers) == ["other"]
    machine.run("install", "--endpoint", "http://127.0.0.1:8", env=other)
    assert configuration(machine)["destinations"] == {"default": {"endpoint": "http://127.0.0.1:8"}}


BACKEND = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    "earlier",
    [
        {"TRACES_ENDPOINT": f"{BACKEND}/v1/traces"},
        {"METRICS_ENDPOINT": f"{BACKEND}/v1/metrics"},
        {"TRACES_ENDPOINT": f"{BACKEND}/spans", "METRICS_ENDPOINT": f"{BACKEND}/points"},
        {"ENDPOINT": BACKEND, "METRICS_PROTOCOL": "grpc"},
        {"ENDPOINT": BACKEND, "PROTOCOL": "grpc"},
        {"ENDPOINT": "https://127.0.0.1:9", "HEADERS": "key=only-over-tls"},
    ],
    ids=" ".join,
)
def test_new_endpoint_keeps_nothing_that_described_the_earlier_one(machine, earlier):
    variables = {f"OTEL_EXPORTER_OTLP_{name}": value for name, value in earlier.items()}
    machine.run("install", env=variables)
    fresh = config.from_environment({"OTEL_EXPORTER_OTLP_ENDPOINT": BACKEND})
    served = config.load(machine.home, {"OTEL_EXPORTER_OTLP_ENDPOINT": BACKEND})
    assert served.destinations == config.validate(fresh, "").destinations
    assert "Removing settings of the earlier endpoint" in machine.run("install", "--endpoint", BACKEND).stdout
    assert configuration(machine)["destinations"] == fresh["destinations"]


def test_both_signals_reach_their_routes_after_an_install_for_traces_only(machine, backend):
    machine.run("install", env={"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{backend.url}/v1/traces"})
    machine.run("install", "--endpoint", backend.url)
    machine.spool(Author().start().turn().end())
    machine.run("flush")
    assert {request.path for request in backend.seen} == {"/v1/traces", "/v1/metrics"}


def test_installing_again_keeps_the_users_own_choices_for_that_backend(machine):
    own = {"endpoint": BACKEND, "metrics": False, "compression": "gzip", "headers": {"a": "1", "authorization": "old"}}
    machine.configure(destinations={"default": own | {"proxy": "http://127.0.0.1:8"}})
    output = machine.run("install", "--endpoint", BACKEND, "--header", "Authorization=new").stdout
    assert "destinations.default.proxy" in output
    assert configuration(machine)["destinations"]["default"] == own | {"headers": {"a": "1", "Authorization": "new"}}


def test_variables_for_one_signal_make_a_destination_for_it():
    table = config.from_environment({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:9/spans"})
    assert table["destinations"] == {
        "default": {"endpoint": "http://127.0.0.1:9/spans", "exact_endpoint": True, "metrics": False}
    }


@pytest.mark.parametrize("endpoint", ["localhost:4318", "", "http://", "http://[", "http://host:port", "ftp://host"])
def test_endpoint_that_is_no_url_is_refused(machine, endpoint):
    assert machine.run("install", "--endpoint", endpoint, check=False).returncode == 1
    assert not machine.settings.exists()


def test_mistake_in_the_configuration_is_named_without_its_value(machine):
    machine.configure(
        capture={"promts": True}, destinations={"a": {"endpoint": "http://h", "headers": {"k": "hunter2\n"}}}
    )
    message = machine.run("flush", check=False).stderr
    assert "capture.promts is not a setting" in message
    assert "destinations.a.headers" in message
    assert "hunter2" not in message


leaves = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just(hooks.MARK)
keys = st.sampled_from(["hooks", "Stop", "command", "matcher", "other"])
anything = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=12
)
handlers = st.fixed_dictionaries({"command": leaves}) | anything
groups = st.fixed_dictionaries({"hooks": st.lists(handlers, max_size=3)}) | anything
documents = st.fixed_dictionaries(
    {"x": anything, "hooks": st.dictionaries(keys, st.lists(groups, max_size=3) | anything) | anything}
)


def their_handlers(document):
    events = document.get("hooks") or {}
    lists = [
        (event, group.get("hooks"))
        for event in events
        if isinstance(events[event], list)
        for group in events[event]
        if isinstance(group, dict)
    ]
    found = [(event, one) for event, handlers in lists if isinstance(handlers, list) for one in handlers]
    return [
        (event, one) for event, one in found if not (isinstance(one, dict) and hooks.MARK in str(one.get("command")))
    ]


@settings(max_examples=400)
@given(documents)
def test_merge_into_any_settings_refuses_or_keeps_what_is_theirs(document):
    before, command = json.dumps(document), hooks.command(None)
    try:
        installed = hooks.wire(document, ["Stop", "Setup"], command)
    except HooktraceError:
        return
    assert json.dumps(document) == before
    assert hooks.installed(installed) == {"Stop": [command], "Setup": [command]}
    assert hooks.wire(installed, ["Stop", "Setup"], command) == installed
    removed = hooks.wire(installed, [], "")
    assert (hooks.installed(removed), removed["x"]) == ({}, document["x"])
    assert their_handlers(removed) == their_handlers(installed) == their_handlers(document)


@settings(max_examples=200)
@given(st.binary(max_size=6) | st.sampled_from([b"1e999", b"NaN", b"[" * 5000, b"9" * 5000]), st.integers(0, 30))
def test_damaged_bytes_are_refused_or_survive_a_save(tmp_path_factory, junk, position):
    data, path = b'{"a": [1, "b"], "c":  {"d": 2}}', tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_bytes(data[:position] + junk + data[position + 1 :])
    try:
        file = SettingsFile(path)
    except HooktraceError:
        return
    file.save(file.settings)
    assert SettingsFile(path).settings == file.settings

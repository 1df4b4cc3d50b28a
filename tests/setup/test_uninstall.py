"""`uninstall` leaves no raw prompt behind, or says that it does."""

import time

import pytest

from hooktrace.tracing.spans import MILLISECOND
from tests.support.author import Author

SECRET = "hunter2"


@pytest.fixture
def installed(machine):
    machine.run("install")
    machine.spool(
        [step for step in Author(time.time_ns() - 9000 * MILLISECOND).start().prompt(SECRET) if not step.file]
    )
    assert files_with_secret(machine)
    return machine


def files_with_secret(machine):
    return [file for file in machine.home.state.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


def test_waiting_events_are_stored_first(installed):
    assert "Deleted" not in installed.run("uninstall").stdout
    assert (files_with_secret(installed), len(installed.json("sessions"))) == ([], 1)
    assert not installed.json("status")["daemon"]["running"]


@pytest.mark.parametrize("are_hooks_gone", [False, True])
def test_events_that_no_daemon_can_store_are_deleted_and_counted(installed, are_hooks_gone):
    installed.home.config_file.write_text("[exclude\n")
    if are_hooks_gone:
        installed.settings.write_text("{}")
    assert "2 raw events" in installed.run("uninstall", "--dry-run").stdout
    assert files_with_secret(installed)
    output = installed.run("uninstall").stdout
    assert ("Deleted 2 raw events" in output, "not valid TOML" in output) == (True, True)
    assert files_with_secret(installed) == []
    installed.configure()
    installed.run("flush")
    assert installed.json("status")["dropped"] == {"uninstalled": 2}


def test_events_stay_and_are_named_while_other_hooks_go_on_tracing(installed):
    installed.run("install", "--scope", "local")
    installed.home.config_file.write_text("[exclude\n")
    output = installed.run("uninstall", "--scope", "local").stdout
    assert f"2 raw events, prompts included, stay in {installed.home.spool}" in output
    assert str(installed.settings) in output
    assert files_with_secret(installed)


def test_where_nothing_was_installed_nothing_is_created(machine):
    assert "has no hooks" in machine.run("uninstall").stdout
    assert not any(machine.folder.iterdir())

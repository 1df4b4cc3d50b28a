import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fleet.pages import examples
from tests.fleet.work import Ledger, short_prompt
from tests.realclient import scenarios
from tests.support import expectations
from tests.support.machine import eventually
from tests.support.tools import CLIENTS, REPOSITORY


@pytest.fixture
def checkout(tmp_path):
    """Without the virtual environment, which the client would copy along."""
    for folder in (".claude-plugin", "exporter"):
        shutil.copytree(REPOSITORY / folder, tmp_path / "checkout" / folder)
    return tmp_path / "checkout"


def shell(claude, script):
    return subprocess.run(
        ["sh", "-ec", script], env=claude.env, cwd=claude.project, capture_output=True, text=True, timeout=180
    )


def install_plugin(claude, checkout):
    _, commands = examples("teams", "Plugin", "sh")
    result = shell(claude, commands.replace("/path/to/checkout", str(checkout)))
    assert result.returncode == 0, result.stdout + result.stderr


def install_program(claude):
    (claude.root / "bin" / "hooktrace").symlink_to(Path(sys.executable).with_name("hooktrace"))


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_client_finds_the_manifests_valid(claude, checkout, manifest):
    result = shell(claude, f"claude plugin validate {checkout}/.claude-plugin/{manifest}")
    assert result.returncode == 0, result.stdout
    assert "Validation passed\n" in result.stdout


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
def test_the_plugin_alone_traces_a_real_session(claude, checkout, backend):
    install_program(claude)
    install_plugin(claude, checkout)
    claude.machine.configure(destinations={"default": {"endpoint": backend.url}})

    result = claude.run(short_prompt(claude))

    # No command is run first, so it is the plugin's hook that has started the daemon.
    Ledger().add_run(claude, result).assert_traced_in(backend)
    assert "hooks" not in json.loads(claude.settings.read_text())
    assert claude.machine.json("doctor")["ok"]


def test_the_plugin_sees_refused_calls_without_the_newer_events(claude, checkout):
    install_program(claude)
    install_plugin(claude, checkout)
    scenarios.refused_tools(claude)
    claude.machine.run("flush")
    expectations.check("refused_tools", claude.machine.json("show")["spans"])


def test_the_plugin_beside_an_install_counts_each_call_once(claude, checkout, backend):
    install_program(claude)
    install_plugin(claude, checkout)
    claude.machine.run("install", "--endpoint", backend.url)

    result = claude.run(short_prompt(claude))

    claude.machine.run("flush")
    Ledger().add_run(claude, result).assert_traced_in(backend)


def test_a_session_from_before_the_program_was_installed_is_traced_afterwards(claude, checkout):
    install_plugin(claude, checkout)
    result = claude.run(short_prompt(claude))
    assert not result["is_error"]
    assert not claude.machine.home.store.exists()

    claude.machine.run("flush")

    (session,) = eventually(lambda: claude.machine.json("sessions"))
    assert (session["session_id"], session["outcome"]) == (result["session_id"], "ok")

"""Installed outside the checkout, it does the same job."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.realclient.scenarios import SCENARIOS
from tests.support import expectations
from tests.support.tools import OUTER_ENVIRONMENT, REPOSITORY, tool


def run(*command, cwd=None):
    # pip needs the user's own index settings. hooktrace itself never runs in this environment.
    return subprocess.run(command, cwd=cwd, env=OUTER_ENVIRONMENT, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_from(origin, claude, tmp_path):
    source, git = tmp_path / "source", tool("git")
    shutil.copytree(REPOSITORY / "exporter", source / "exporter", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, source)
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        requirement = next(tmp_path.glob("dist/*.whl"))
    else:
        for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm source"):
            run(git, *command.split(), cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", requirement)
    shutil.rmtree(source)

    machine = claude.machine
    machine.program = [str(tmp_path / "venv/bin/hooktrace")]
    machine.run("install")
    assert str(REPOSITORY) not in claude.settings.read_text()
    SCENARIOS["parallel_tools"](claude)
    machine.run("flush")
    expectations.check("parallel_tools", machine.json("show")["spans"])
    assert Path(machine.daemon().cmdline()[0]).is_relative_to(tmp_path)
    assert "#token=" in machine.run("ui", "--no-open").stdout
    if origin == "wheel":
        assert "orphaned" in machine.run("demo").stdout

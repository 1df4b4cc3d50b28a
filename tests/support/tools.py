"""Outside programs that tests use. `make tools` installs them."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("HOOKTRACE_TEST_TOOLS") or Path.home() / ".cache" / "hooktrace-tools")
# Taken before the tests clean the environment: node, git and the package index's settings are found through it.
OUTER_ENVIRONMENT = dict(os.environ)


def tool(name):
    """The path of a program. The test is skipped where it is missing."""
    found = shutil.which(name, path=f"{TOOLS / 'bin'}:{OUTER_ENVIRONMENT['PATH']}:/usr/sbin:/sbin")
    return Path(found) if found else pytest.skip(f"{name} is not installed (make tools)")


NEWEST_CLIENT = "2.1.358"
CLIENTS = ("2.1.136", NEWEST_CLIENT)


def client_binary(version):
    """Only ever the one from npm in the tools folder, never a `claude` on the PATH."""
    found = next(TOOLS.glob(f"claude-{version}/node_modules/@anthropic-ai/claude-code-*/claude"), None)
    return found or pytest.skip(f"Claude Code {version} is not installed (make tools)")

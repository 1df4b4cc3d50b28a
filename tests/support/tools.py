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

"""A released version of hooktrace, taken from the repository's history."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.tools import REPOSITORY, tool

COMMITS = {"0.1.0": "de75b10"}


class Installation:
    """A virtual environment with this one's libraries, whose hooktrace can be upgraded in place."""

    def __init__(self, folder, version="0.1.0"):
        command = [tool("git"), "-c", "safe.directory=*", "archive", f"{COMMITS[version]}:exporter"]
        archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this clone's history does not reach back to {version}")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        self._packages = next(folder.glob("lib/*/site-packages"))
        (self._packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run(["tar", "-x", "-C", self._packages], input=archive.stdout, check=True)
        self.program = [str(folder / "bin/python"), "-m", "hooktrace"]

    def upgrade(self):
        package, new = self._packages / "hooktrace", self._packages / "new"
        shutil.copytree(REPOSITORY / "exporter/hooktrace", new)
        package.rename(self._packages / "old")
        new.rename(package)

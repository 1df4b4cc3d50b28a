"""An installation that a test may upgrade or remove."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hooktrace


def install_copy(machine, folder):
    """Makes the machine use a copy of hooktrace, with this environment's libraries. Returns the package's folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    machine.program[0] = str(folder / "bin/python")
    return shutil.copytree(Path(hooktrace.__file__).parent, packages / "hooktrace")

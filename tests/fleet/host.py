"""A machine with several users: a private mount namespace in which /etc can be written."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.machine import Machine, clean_environment
from tests.support.tools import REPOSITORY, TOOLS, tool


def _closed_ancestor(path):
    return next((folder for folder in reversed(path.parents) if not folder.stat().st_mode & stat.S_IXOTH), None)


class Host:
    def __init__(self, folder):
        if sys.platform != "linux" or os.geteuid() != 0:
            pytest.skip("a private /etc and other user ids need root on Linux")
        unshare = [tool("unshare"), "--mount", "--propagation", "private"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            pytest.skip("this machine does not allow mount namespaces")
        folder.mkdir()
        self.folder = folder.resolve()
        # The namespace lasts as long as this process, which ends with its input.
        self._holder = subprocess.Popen(
            [*unshare, "sh", "-c", "echo ready; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self._as_root = [tool("nsenter"), f"--target={self._holder.pid}", "--mount"]

    def __enter__(self):
        self.administer("mount -t tmpfs scratch /mnt; mkdir /mnt/changes /mnt/work")
        self.administer("mount -t overlay etc -o lowerdir=/etc,upperdir=/mnt/changes,workdir=/mnt/work /etc")
        # Whatever the real machine has there is hidden.
        for folder in ("/etc/hooktrace", "/etc/claude-code"):
            self.administer('mkdir -p "$1"; mount -t tmpfs -o mode=755 empty "$1"', folder)
        self._open_to_all(sys.base_prefix, sys.prefix, REPOSITORY, TOOLS, self.folder)
        return self

    def __exit__(self, *_):
        self._holder.communicate()

    def _open_to_all(self, *folders):
        """They may lie below one that only root can enter. That one is replaced by a folder that holds just them."""
        hidden = [path for path in sorted({Path(folder).resolve() for folder in folders}) if _closed_ancestor(path)]
        for number, path in enumerate(hidden):
            self.administer('mkdir "$2"; mount --bind "$1" "$2"', path, f"/mnt/{number}")
        for ancestor in set(map(_closed_ancestor, hidden)):
            self.administer('mount -t tmpfs -o mode=755 open "$1"', ancestor)
        for number, path in enumerate(hidden):
            self.administer('mkdir -p "$1"; mount --bind "$2" "$1"', path, f"/mnt/{number}")

    def administer(self, script, *arguments):
        environment = clean_environment(self.folder) | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
        subprocess.run([*self._as_root, "sh", "-ec", script, "sh", *arguments], env=environment, umask=0o22, check=True)

    def write(self, path, text):
        self.administer('printf %s "$2" > "$1"', path, text)

    def as_user(self, uid, *command):
        """A command line. The id needs no entry in /etc/passwd."""
        ids = [tool("setpriv"), f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
        return [*map(str, [*self._as_root, *ids, "sh", "-c", 'cd "$WORKING_FOLDER"; exec "$@"', "sh", *command])]

    def machine_of(self, uid, home):
        machine = Machine(home, self.as_user(uid, sys.executable, "-m", "hooktrace"))
        machine.env["WORKING_FOLDER"] = str(home)
        return machine

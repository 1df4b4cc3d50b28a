"""Repositories made by real git."""

import subprocess

from tests.support.tools import tool


def git(folder, *arguments):
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
    subprocess.run([tool("git"), "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder):
    """With one commit, which has a subfolder `src`."""
    (folder / "src").mkdir(parents=True)
    (folder / "src/main.py").touch()
    git(folder, "init", "-b", "main")
    git(folder, "add", "src")
    git(folder, "commit", "-m", "Begin")
    return folder

"""Git repositories on disk. Their files are read directly, because git may be missing or refuse another's folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LINKED_WORKTREE = re.compile(r"(.+)/worktrees/[^/]+")
LARGEST_FILE = 1 << 20


def _read(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open(errors="replace") as text:
                return text.read(LARGEST_FILE).strip()
    return ""


def is_checkout(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def main_folder(checkout: Path) -> Path:
    """For a linked worktree, the repository that it belongs to. A submodule is a repository of its own."""
    pointer = _read(checkout / ".git").removeprefix("gitdir: ")
    linked = LINKED_WORKTREE.fullmatch(pointer.rstrip("/"))
    if not linked or "\0" in pointer:
        return checkout
    common = Path(os.path.realpath(checkout / linked[1]))
    # A submodule's git folder lies inside its parent's, and says where its files are.
    if worktree := re.search(r"^\s*worktree = (.+)", _read(common / "config"), re.MULTILINE):
        return Path(os.path.normpath(common / worktree[1]))
    return common.parent if common.name in (".git", ".bare") else common


def inside(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from sorted(child for child in folder.iterdir() if os.path.lexists(child / ".git/HEAD"))


def worktrees(repository: Path) -> list[Path]:
    """Git lists a worktree whose folder was deleted until it is pruned."""
    files = repository.glob(".git/worktrees/*/gitdir")
    return [Path(os.path.normpath(file.parent / _read(file))).parent for file in files]


def has_side_branch(repository: Path, branch: str) -> bool:
    """Whether it has a branch of this name, or has merged one, other than the one that is checked out."""
    git, ref = repository / ".git", f"refs/heads/{branch}"
    if _read(git / "HEAD") == f"ref: {ref}":
        return False
    return (
        bool(_read(git / ref))
        or ref in _read(git / "packed-refs").split()
        or (f"\tmerge {branch}:" in _read(git / "logs/HEAD"))
    )

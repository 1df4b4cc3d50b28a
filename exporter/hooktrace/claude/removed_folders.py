"""Finds the repository of a working folder that no longer exists, from what the client and git have left behind."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from hooktrace.claude import layout
from hooktrace.claude.lines import read_at
from hooktrace.privacy import projects, repositories

HEAD_BYTES = 256 * 1024
# The client keeps one memory folder for a repository and all its worktrees. Newer clients record where.
SYSTEM_PROMPT = b'"type":"prompt_snapshot"'
MEMORY_FOLDER = re.compile(rb"[^\n]*?/projects/([\w-]+)/memory/")
BRANCH = re.compile(rb'"gitBranch": ?"([^"\\]*)"')

Found = tuple[Path, Path]
"""The top folder of the checkout that it was in, as far as that can be told, and the repository's main folder."""


def trace(folder: Path, transcript: str) -> Found | None:
    main_file = layout.main_file(transcript)
    head = read_at(main_file, 0, HEAD_BYTES) if main_file.startswith("/") and "\0" not in main_file else b""
    recorded = MEMORY_FOLDER.match(head, start) if (start := head.find(SYSTEM_PROMPT)) >= 0 else None
    if recorded and (root := _folder_named(recorded[1].decode(), folder)):
        return root if folder.is_relative_to(root) else folder, root
    if not (branch := _branch(head)):
        return None
    return _as_worktree(folder, branch) or _as_subfolder(folder, Path(main_file).parent.parent)


def _branch(head: bytes) -> str:
    """Empty outside a repository, where the client writes nothing or HEAD."""
    match = BRANCH.search(head)
    return match[1].decode(errors="replace") if match and match[1] != b"HEAD" else ""


def _client_name(folder: Path) -> str:
    return layout.project_folder(str(folder))


def _is_there(folder: Path) -> bool:
    return folder.is_absolute() and os.path.isdir(folder)  # noqa: PTH112 (never raises)


def _folder_named(name: str, near: Path) -> Path | None:
    """Undoes `_client_name`, which takes a folder on disk or a parent of `near` to tell a slash from a dash."""
    for start in (near, *near.parents):
        if found := _descend(start, name):
            return found
    return None


def _descend(folder: Path, name: str) -> Path | None:
    own = _client_name(folder)
    if own == name:
        return folder
    if name.startswith(own.rstrip("-") + "-") and _is_there(folder):
        with suppress(OSError):
            return next(filter(None, (_descend(child, name) for child in sorted(folder.iterdir()))), None)
    return None


@lru_cache(256)
def _as_worktree(folder: Path, branch: str) -> Found | None:
    """Among the repositories nearby, the one that lists it, or else has its branch and fits its name."""
    gone = [one for one in projects.upwards(folder) if not _is_there(one)]
    if not gone or not _is_there(gone[-1].parent):
        return None
    nearby = [found for parent in gone[-1].parents[:2] for found in repositories.inside(parent)]
    for repository in nearby:
        for worktree in repositories.worktrees(repository):
            if worktree in gone:
                return worktree, repository
    top = next((one for one in reversed(gone) if one.name.endswith(branch.rpartition("/")[2])), None)
    below = "/".join(gone[-1].parts[-2:])
    owners = [
        repository
        for repository in nearby
        if (top or repository.name in below) and repositories.has_side_branch(repository, branch)
    ]
    owners = [repository for repository in owners if repository.name in below] or owners
    return (top or gone[-1], owners[0]) if len(owners) == 1 else None


@lru_cache(256)
def _as_subfolder(folder: Path, transcripts: Path) -> Found | None:
    """The whole repository is gone. Its top has a memory folder, or else sessions of its own on a branch."""
    gone = {one: transcripts / _client_name(one) for one in projects.upwards(folder) if not _is_there(one)}
    for one, kept in gone.items():
        if _is_there(kept / "memory"):
            return one, one
    for one, kept in reversed(gone.items()):
        if (
            _is_there(kept)
            and (file := next(kept.glob("*.jsonl"), None))
            and _branch(read_at(str(file), 0, HEAD_BYTES))
        ):
            return one, one
    return None

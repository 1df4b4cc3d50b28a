"""A project is a repository, or outside one a folder. Only its name is sent, and that is never a person's."""

import os
import re
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

from hooktrace.privacy import repositories
from hooktrace.system.this_process import login_name
from hooktrace.tracing.observations import Project

HOME = "~"
# Other people's homes, as in imported transcripts: /home/NAME, /var/home/NAME, /mnt/c/Users/NAME, C:/Users/NAME.
ANY_HOME = re.compile(r"(?:/var)?/root|(?:[A-Za-z]:|/System/Volumes/Data|(?:/[^/]+){0,2})/(?:home\d*|Users)/[^/]+")
MAX_NAME = 100


@cache
def _login() -> str:
    return login_name().casefold()


@cache
def _spellings(home: str) -> tuple[Path, Path]:
    return Path(home), Path(os.path.realpath(home))


def _own_homes() -> tuple[Path, Path]:
    return _spellings(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is none)


def is_home(folder: Path) -> bool:
    homes = _own_homes()
    if folder in homes or folder.name.casefold() == _login():
        return True
    return bool(ANY_HOME.fullmatch(str(folder))) and not (homes[1].name and homes[1] in folder.parents)


def upwards(folder: Path) -> tuple[Path, ...]:
    """It and its parents below any home, because a repository of dotfiles is not the project of all that is there."""
    return _upwards(folder, _own_homes())


@lru_cache(256)
def _upwards(folder: Path, _homes: object) -> tuple[Path, ...]:
    return tuple(takewhile(lambda one: bool(one.name) and not is_home(one), (folder, *folder.parents)))


def checkout_of(folder: Path) -> Path | None:
    return next(filter(repositories.is_checkout, upwards(folder)), None) if folder.is_absolute() else None


def project_at(root: Path) -> Project:
    return _project_at(root, _own_homes())


@lru_cache(256)
def _project_at(root: Path, homes: tuple[Path, Path]) -> Project:
    # A home folder's name is its owner's, and identity is opt-in.
    if is_home(root):
        return Project(HOME, HOME)
    home = next((home for home in homes if home in root.parents and home.name), None)
    # A bare repository is called NAME.git.
    folder = str(HOME / root.relative_to(home) if home else root).removesuffix(".git").rstrip("/")
    return Project(folder.rpartition("/")[2][:MAX_NAME], folder)

"""Reads the limits from settings that have a mistake elsewhere, since they bound how long raw prompts are kept."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hooktrace.config.loading import SYSTEM_FILE
from hooktrace.config.parsing import Mistakes, Table, parse
from hooktrace.config.schema import Limits
from hooktrace.home import Home


def salvage_limits(home: Home) -> Limits:
    found: Table = {}
    for file in (SYSTEM_FILE, home.config_file):
        for name, value in _assignments(file):
            with suppress(Mistakes):
                parse(Limits, {name: value})
                found[name] = value
    return parse(Limits, found)


def _assignments(file: Path) -> Iterator[tuple[str, object]]:
    """Each line is read alone, so that a broken one spoils no other. No other table has a key named like a limit."""
    with suppress(OSError):
        for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            with suppress(tomllib.TOMLDecodeError):
                table = tomllib.loads(line)
                yield from (table["limits"] if isinstance(table.get("limits"), dict) else table).items()

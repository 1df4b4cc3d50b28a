"""`hooktrace uninstall`."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from hooktrace import liveness
from hooktrace.cli import options
from hooktrace.cli.terminal import say
from hooktrace.daemon import control
from hooktrace.daemon.flush import flush
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.setup import settings_file
from hooktrace.setup.settings_file import SettingsFile

EXAMPLE = "hooktrace uninstall --scope project"


def add_options(parser: ArgumentParser) -> None:
    options.add_scope(parser)


def run(arguments: Namespace) -> None:
    home, file = Home.from_environment(), SettingsFile(settings_file.path_of(arguments.scope))
    settings = file.wired([], "")
    if settings == file.settings:
        say(f"{file.path} has no hooks of hooktrace's.")
    elif arguments.dry_run:
        say(f"Would remove hooktrace's hooks from {file.path}.")
    else:
        file.save(settings)
        say(f"Removed hooktrace's hooks from {file.path}. The earlier file is {file.backup.name}.")
        if liveness.is_running(home) or any(home.spool.glob("*")):
            with suppress(HooktraceError):
                flush(home, timeout=5)
            control.stop(home)
        say(f"Stored sessions stay in {home.state}. `hooktrace purge` deletes them.")

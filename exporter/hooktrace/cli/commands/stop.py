"""`hooktrace stop`."""

from argparse import ArgumentParser, Namespace

from hooktrace.cli.terminal import say
from hooktrace.daemon import control
from hooktrace.home import Home

EXAMPLE = "hooktrace stop"


def add_options(parser: ArgumentParser) -> None:
    """It has none."""


def run(_: Namespace) -> None:
    say("The daemon has stopped." if control.stop(Home.from_environment()) else "No daemon is running.")

"""`hooktrace serve`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from hooktrace.daemon.serve import serve as run_daemon
from hooktrace.home import Home

EXAMPLE = "hooktrace serve"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--detached", nargs=2, metavar=("STATE", "CONFIG"), help=SUPPRESS)


def run(arguments: Namespace) -> None:
    home = Home(*map(Path, arguments.detached)) if arguments.detached else Home.from_environment()
    run_daemon(home, detached=bool(arguments.detached))

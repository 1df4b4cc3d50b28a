"""`hooktrace flush`."""

from argparse import ArgumentParser, Namespace

from hooktrace.cli import options
from hooktrace.daemon.flush import flush as wait_for_delivery
from hooktrace.home import Home

EXAMPLE = "hooktrace flush --timeout 60"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--timeout", type=options.positive, default=30, metavar="S", help="then exit 1 (30 seconds)")


def run(arguments: Namespace) -> None:
    wait_for_delivery(Home.from_environment(), arguments.timeout)

"""`serve`."""

from argparse import Namespace
from pathlib import Path

from hooktrace.daemon.serve import serve as run_daemon
from hooktrace.home import Home


def serve(arguments: Namespace) -> None:
    home = Home(*map(Path, arguments.detached)) if arguments.detached else Home.from_environment()
    run_daemon(home, detached=bool(arguments.detached))

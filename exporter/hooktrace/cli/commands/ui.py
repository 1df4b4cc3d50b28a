"""`hooktrace ui`."""

import webbrowser
from argparse import ArgumentParser, Namespace

from hooktrace import config, liveness
from hooktrace.cli.terminal import say
from hooktrace.daemon import control
from hooktrace.errors import HooktraceError
from hooktrace.home import Home

EXAMPLE = "hooktrace ui --no-open"
TIMEOUT_SECONDS = 120


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--no-open", action="store_true", help="only print the address")


def run(arguments: Namespace) -> None:
    home = Home.from_environment()
    settings = config.load(home, {})
    if not settings.web or settings.listen == "off":
        raise HooktraceError(f"The web view is turned off. See `web` and `listen` in {home.config_file}.")
    control.DaemonClient(home, TIMEOUT_SECONDS).ask("reconcile")
    info = liveness.read_info(home)
    if not info.url:
        raise HooktraceError(
            info.problem or "The daemon was started with HOOKTRACE_LISTEN=off. Run `hooktrace stop` first."
        )
    # After the #, so that the token is in no request line or log.
    address = f"{info.url}/#token={home.token.read_text()}"
    say(address)
    if not arguments.no_open:
        webbrowser.open(address)

"""`hooktrace doctor`."""

from argparse import ArgumentParser, Namespace

from hooktrace.cli import options
from hooktrace.cli.terminal import OUTCOME_STYLES, print_json, say
from hooktrace.home import Home
from hooktrace.setup.doctor import examine

EXAMPLE = "hooktrace doctor --send-test"


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("--send-test", action="store_true", help="send a test span to each destination")


def run(arguments: Namespace) -> int:
    findings = examine(Home.from_environment(), arguments.send_test)
    is_healthy = all(finding.level != "error" for finding in findings)
    if arguments.json:
        print_json({"ok": is_healthy, "findings": findings})
    else:
        for finding in findings:
            say(
                (f"{finding.level:<8}", OUTCOME_STYLES[finding.level]),
                (f"{finding.check:<14}", "bold"),
                finding.message,
            )
            if finding.fix:
                say(f"{'':22}{finding.fix}")
    return 0 if is_healthy else 1

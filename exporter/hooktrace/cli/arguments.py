"""Every command and option. Nothing heavy is imported here, so `--help` is immediate."""

import argparse

from hooktrace import __version__

TIME = "7d, 12h, today, 2027-01-02 or 2027-01-02T09:30"
GROUPS = ("day", "project", "model", "session", "agent", "tool", "branch")


def _positive(text: str) -> float:
    if not 0 < (number := float(text)) < float("inf"):
        raise ValueError
    return number


def _count(text: str) -> int:
    if not 0 < (number := int(text)) < 2**31:
        raise ValueError
    return number


# argparse words its errors as "invalid <name> value".
_positive.__name__, _count.__name__ = "positive number", "positive whole number"


def parser() -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    root = argparse.ArgumentParser(
        "hooktrace",
        description="Claude Code sessions as OpenTelemetry traces and Prometheus metrics.",
        epilog="example:\n  hooktrace install --endpoint http://localhost:4318\n\n"
        "Exit codes: 0 done, 1 a problem that the message names, 2 wrong usage.",
        formatter_class=plain,
    )
    root.add_argument("-V", "--version", action="version", version=f"hooktrace {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: str, summary: str, example: str, *, has_json: bool = False) -> argparse.ArgumentParser:
        epilog = f"example:\n  hooktrace {name} {example}".rstrip()
        sub = commands.add_parser(name, help=summary, description=summary, epilog=epilog, formatter_class=plain)
        sub.set_defaults(run=run)
        if has_json:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    def add_scope(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--scope", choices=("user", "project", "local"), default="user", help="whose settings (user)")
        sub.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")

    sub = command("install", "installing:install", "Add the hooks to Claude Code.", "--endpoint http://localhost:4318")
    sub.add_argument("--endpoint", metavar="URL", help="an OTLP backend; without one, sessions stay on this machine")
    sub.add_argument("--protocol", choices=("http/protobuf", "grpc"), help="how to send (http/protobuf)")
    sub.add_argument("--header", action="append", default=[], metavar="NAME=VALUE", help="send it with each request")
    sub.add_argument("--team", help="label spans and metrics with this team")
    sub.add_argument("--environment", help="and with this environment, such as ci")
    add_scope(sub)
    sub.add_argument("--print", action="store_true", help="only print a block for managed settings, for every user")
    sub.add_argument("--client-version", metavar="X.Y.Z", help="wire for this Claude Code, not the one on the PATH")
    add_scope(command("uninstall", "installing:uninstall", "Take the hooks out again.", "--scope project"))

    sub = command("sessions", "viewing:sessions", "List sessions, latest first.", "--project shop", has_json=True)
    sub.add_argument("--project", default="", help="only this project")
    sub.add_argument("--since", metavar="TIME", help=TIME)
    sub.add_argument("--limit", type=_count, metavar="N", help="at most this many (20; with --json, all)")
    sub = command("show", "viewing:show", "Print a session's trace as a tree.", "3f2a", has_json=True)
    sub.add_argument("session", nargs="?", default="", metavar="SESSION", help="the start of its id (the latest)")
    sub = command("report", "reporting:report", "Say where time and money went.", "--by project --since 7d")
    sub.add_argument("--by", choices=GROUPS, default="day", help="what a row is (day)")
    sub.add_argument("--since", metavar="TIME", help=f"{TIME} (all that is stored)")
    sub.add_argument("--until", metavar="TIME", help="likewise; a day is included whole")
    formats = sub.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print the rows as CSV")
    sub = command("ui", "operating:ui", "Open the web view.", "--no-open")
    sub.add_argument("--no-open", action="store_true", help="only print the address")
    sub = command("events", "viewing:events", "Print the latest hook events.", "--follow", has_json=True)
    sub.add_argument("-f", "--follow", action="store_true", help="go on printing them as they arrive")
    sub.add_argument("--limit", type=_count, default=50, metavar="N", help="start with this many (50)")

    sub = command("backfill", "importing:backfill", "Import existing transcripts.", "--since 30d", has_json=True)
    sub.add_argument("paths", nargs="*", metavar="PATH", help="folders or files (Claude Code's own)")
    sub.add_argument("--since", metavar="TIME", help=f"only sessions written to since then: {TIME}")
    sub.add_argument("--export", action="store_true", help="also send their spans, with their true times")
    sub = command("demo", "demonstrating:demo_command", "Trace sample sessions in a throwaway home.", "")
    sub.add_argument("--endpoint", metavar="URL", help="send a stream of made-up sessions to this backend instead")
    sub.add_argument("--minutes", type=_positive, default=3, help="how long that stream runs (3)")

    command("status", "operating:status", "Show the daemon, backlogs and losses.", "--json", has_json=True)
    sub = command("doctor", "installing:doctor", "Find what is misconfigured.", "--send-test", has_json=True)
    sub.add_argument("--send-test", action="store_true", help="send a test span to each destination")
    sub = command("flush", "operating:flush", "Wait until all so far is stored and delivered.", "--timeout 60")
    sub.add_argument("--timeout", type=_positive, default=30, metavar="S", help="then exit 1 (30 seconds)")
    sub = command(
        "reconcile", "operating:reconcile", "Close the traces of clients that are gone.", "--dry-run", has_json=True
    )
    sub.add_argument("--dry-run", action="store_true", help="name them, and change nothing")
    sub = command("serve", "serving:serve", "Run the daemon in the foreground. Hooks start it by themselves.", "")
    sub.add_argument("--detached", nargs=2, metavar=("STATE", "CONFIG"), help=argparse.SUPPRESS)
    command("stop", "operating:stop", "Stop the daemon. The next hook starts it again.", "")
    sub = command("purge", "purging:purge", "Delete stored data. Settings and hooks stay.", "--before 90d --yes")
    which = sub.add_mutually_exclusive_group()
    which.add_argument("--before", metavar="TIME", help=f"only sessions that ended earlier: {TIME}")
    which.add_argument("--session", metavar="ID", help="only this session")
    sub.add_argument("-y", "--yes", action="store_true", help="do not ask")
    return root

"""`install`, `uninstall` and `doctor`."""

import os
from argparse import Namespace
from contextlib import suppress

from hooktrace import config, liveness
from hooktrace.claude.catalogue import SAFE_VERSION, Version, wired_events
from hooktrace.cli.terminal import OUTCOME_STYLES, print_json, say
from hooktrace.daemon import control
from hooktrace.daemon.flush import flush
from hooktrace.errors import HooktraceError
from hooktrace.home import Home, claude_folder, write_atomically
from hooktrace.reports.units import counted
from hooktrace.setup import client, configuration, hooks, settings_file
from hooktrace.setup.settings_file import SettingsFile


def _client_version(arguments: Namespace) -> Version | None:
    if arguments.client_version is None:
        # Managed settings reach machines with other clients than this one.
        return None if arguments.print else client.installed_version()
    if version := client.parse_version(arguments.client_version):
        return version
    raise HooktraceError(f"{arguments.client_version!r} is not a version such as 2.1.358.")


def _wanted_configuration(arguments: Namespace) -> config.Table:
    labels = {name: value for name in ("team", "environment") if (value := getattr(arguments, name)) is not None}
    if arguments.scope != "user" or arguments.print:
        if arguments.endpoint is not None or arguments.protocol or arguments.header or labels:
            place = (
                f"For every user, set it in {config.SYSTEM_FILE}." if arguments.print else "Set it with --scope user."
            )
            raise HooktraceError(f"One configuration serves all of a user's projects. {place}")
        return {}
    if not all("=" in header for header in arguments.header):
        raise HooktraceError("--header takes NAME=VALUE.")
    headers = dict(header.split("=", 1) for header in arguments.header)
    wanted = configuration.wanted(os.environ, arguments.endpoint, arguments.protocol, headers)
    if (headers or arguments.protocol or arguments.endpoint is not None) and "destinations" not in wanted:
        raise HooktraceError("Give the backend's URL with --endpoint.")
    return wanted | labels


def install(arguments: Namespace) -> None:
    wanted, version = _wanted_configuration(arguments), _client_version(arguments)
    events = wired_events(version or SAFE_VERSION)
    if not events:
        raise HooktraceError("This Claude Code is older than 2.0.72. Upgrade it first.")
    if arguments.print:
        print_json(hooks.wire({}, events, hooks.command(None)))
        return
    home, file = Home.from_environment(), SettingsFile(settings_file.path_of(arguments.scope))
    settings, text = file.wired(events, hooks.command(home)), configuration.updated(home, wanted)
    wiring = f"{counted(len(events), 'event')} in {file.path}"
    configures = text != config.read_text(home.config_file)
    if arguments.dry_run:
        say(f"Would wire {wiring} to:" if settings != file.settings else f"Already wired: {wiring}, to:")
        say(f"  {hooks.command(home)}")
        say(f"Would write {home.config_file}." if configures else f"{home.config_file} would stay as it is.")
        return

    home.create()
    if configures:
        write_atomically(home.config_file, text.encode())
    if settings == file.settings:
        say(f"Already wired: {wiring}.")
    else:
        say(f"Wired {wiring}.", f" The earlier file is {file.backup.name}." if file.save(settings) else "")
        # A daemon of an earlier installation gives way to this one's.
        if control.stop(home):
            control.DaemonClient(home, 30).ask("reconcile")
    if not version:
        say("No `claude` is on the PATH, so only the events that older clients know are wired.")
    _say_what_comes_next(home)


def _say_what_comes_next(home: Home) -> None:
    destinations = config.load(home, {}).destinations
    for destination in destinations.values():
        signals = " and ".join(signal for signal in ("traces", "metrics") if getattr(destination, signal))
        say(f"Sending {signals or 'nothing'} to {destination.address} ({destination.protocol}).")
    if not destinations:
        say("No endpoint is set, so sessions stay on this machine.")
    say("Start Claude Code, then try `hooktrace show` or `hooktrace ui`.")
    if next(claude_folder().glob("projects/*/*.jsonl"), None):
        say("You have earlier sessions: `hooktrace backfill` imports them.")


def uninstall(arguments: Namespace) -> None:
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


def doctor(arguments: Namespace) -> int:
    from hooktrace.setup.doctor import examine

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

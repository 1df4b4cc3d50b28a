"""Finds what keeps sessions from being traced or delivered, and says how to fix it."""

import os
import shutil
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from hooktrace import config
from hooktrace.config import Config, Destination
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.reports.status import status
from hooktrace.reports.units import duration
from hooktrace.setup import client, hooks, settings_file
from hooktrace.setup.hooks import Settings
from hooktrace.sources import catalogue
from hooktrace.store import database
from hooktrace.tracing.spans import Origin, Span, stable_id, trace_id

REINSTALL = "Run `hooktrace install`."
STALLED_SECONDS = 60


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "error"]
    message: str
    fix: str = ""


def examine(home: Home, send_test: bool) -> list[Finding]:
    findings: list[Finding] = []
    files: dict[Path, Settings] = {}
    for path in dict.fromkeys([*map(settings_file.path_of, settings_file.SCOPES), *settings_file.managed_paths()]):
        try:
            file = settings_file.SettingsFile(path)
            file.wired([], "")
            files[path] = file.settings
        except (HooktraceError, OSError) as error:
            findings.append(Finding("settings", "error", str(error), "Correct the file: Claude Code ignores it too."))
    findings += [*_hooks(files), *_client(files), *_commands(files, home), *_daemon(home)]
    try:
        settings = config.load(home, {})
    except HooktraceError as error:
        return [
            *findings,
            Finding("configuration", "error", str(error), "Correct it. Events wait in the spool meanwhile."),
        ]
    return [*findings, *_destinations(settings, send_test), *_own_tracing(files, settings)]


def _plugin_is_enabled(files: dict[Path, Settings]) -> bool:
    plugins = {name: on for settings in files.values() for name, on in _table(settings, "enabledPlugins").items()}
    return any(on and name.startswith("hooktrace@") for name, on in plugins.items())


def _table(settings: Settings, key: str) -> Settings:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def _hooks(files: dict[Path, Settings]) -> Iterator[Finding]:
    wired = {path: found for path, settings in files.items() if (found := hooks.installed(settings))}
    places = [str(path) for path in wired] + ["the plugin"] * _plugin_is_enabled(files)
    if not places:
        yield Finding("hooks", "error", "No settings file has hooktrace's hooks.", REINSTALL)
        return
    counts = Counter(event for found in wired.values() for event, commands in found.items() for _ in commands)
    if len(places) > 1 or max(counts.values(), default=0) > 1:
        message = f"The hooks are wired twice ({', '.join(places)}). Events count once, but cost twice the time."
        yield Finding(
            "hooks", "warning", message, "Keep one: `hooktrace uninstall --scope …`, then `hooktrace install`."
        )
    else:
        yield Finding("hooks", "ok", f"Wired in {places[0]}.")
    is_managed = any(path in wired for path in settings_file.managed_paths())
    for path, settings in files.items():
        if settings.get("disableAllHooks") is True and (not is_managed or path in settings_file.managed_paths()):
            yield Finding("hooks", "error", f"disableAllHooks is set in {path}.", "Remove that setting.")
        if settings.get("allowManagedHooksOnly") is True and not is_managed and path in settings_file.managed_paths():
            message = f"allowManagedHooksOnly is set in {path}."
            yield Finding(
                "hooks", "error", message, "Have the output of `hooktrace install --print` added to that file."
            )


def _client(files: dict[Path, Settings]) -> Iterator[Finding]:
    version = client.installed_version()
    wired = {event for settings in files.values() for event in hooks.installed(settings)}
    known = catalogue.wired_events(version or catalogue.SAFE_VERSION)
    if wired and (missing := [event for event in known if event not in wired]):
        is_needed = any(
            not catalogue.EVENTS[event].passive and catalogue.EVENTS[event].since <= catalogue.SAFE_VERSION
            for event in missing
        )
        yield Finding("hooks", "error" if is_needed else "warning", f"Not wired: {', '.join(missing)}.", REINSTALL)
    if not version:
        yield Finding(
            "client", "warning", "No `claude` is on the PATH, so its version was not checked.", "Put it on the PATH."
        )
    elif version < catalogue.IGNORES_UNKNOWN_EVENTS and (unknown := sorted(wired - set(known))):
        message = f"Claude Code {client.format_version(version)} does not know {', '.join(unknown)}, so no hook runs."
        yield Finding("client", "error", message, "Upgrade Claude Code, or run `hooktrace install` again.")
    else:
        yield Finding("client", "ok", f"Claude Code {client.format_version(version)}.")


def _commands(files: dict[Path, Settings], home: Home) -> Iterator[Finding]:
    commands = {
        command for settings in files.values() for found in hooks.installed(settings).values() for command in found
    }
    if _plugin_is_enabled(files) and not shutil.which("hooktrace"):
        yield Finding("interpreter", "error", "The plugin needs `hooktrace` on the PATH.", "Put it on the PATH.")
    for command in sorted(commands):
        try:
            (python, *folders), script = hooks.parse_command(command)
        except (ValueError, IndexError):
            yield Finding("interpreter", "warning", "A hook command was edited, and could not be checked.", REINSTALL)
            continue
        if not Path(script).is_file():
            yield Finding("interpreter", "error", f"The hook's script {script} is gone.", REINSTALL)
        elif not _can_import(python):
            yield Finding("interpreter", "error", f"{python} is missing, or cannot import hooktrace.", REINSTALL)
        elif folders and folders[0] != str(home.state):
            message = f"The hooks write to {folders[0]}, but this command reads {home.state}."
            yield Finding("interpreter", "error", message, "Set HOOKTRACE_HOME as it was at install, or install again.")
        else:
            yield Finding("interpreter", "ok", f"{python} can start the daemon.")


def _can_import(python: str) -> bool:
    try:
        return not subprocess.run(
            [python, "-I", "-c", "import hooktrace, msgspec"], capture_output=True, timeout=30
        ).returncode
    except (OSError, subprocess.SubprocessError):
        return False


def _daemon(home: Home) -> Iterator[Finding]:
    try:
        with closing(database.connect_to_read(home)) as db:
            state = status(home, db)
    except Exception as error:
        if not (isinstance(error, HooktraceError) or database.is_damage(error)):
            raise
        fix = "`hooktrace flush` sets it aside and starts a new one." if database.is_damage(error) else ""
        yield Finding("store", "error", f"The store cannot be read: {error}", fix)
        return
    if state.daemon.problem:
        yield Finding(
            "daemon", "warning" if state.daemon.running else "error", state.daemon.problem, f"See {home.log}."
        )
    if state.spool.oldest_seconds > STALLED_SECONDS:
        message = (
            f"{state.spool.events} events wait in the spool, the oldest for {duration(state.spool.oldest_seconds)}."
        )
        yield Finding("spool", "error", message, "`hooktrace flush` processes them, or says why it cannot.")
    else:
        yield Finding("spool", "ok", "No event is stuck.")
    for path in state.store.damaged:
        yield Finding(
            "store",
            "warning",
            f"A damaged store was set aside as {path}.",
            "Delete it. `hooktrace backfill` restores history.",
        )
    for one in state.destinations:
        if one.backlog and one.last_error:
            message = f"{one.backlog} spans are held for {one.name}: {one.last_error}."
            yield Finding("destination", "error", message, f"Correct [destinations.{one.name}], or start the backend.")


def _destinations(settings: Config, send_test: bool) -> Iterator[Finding]:
    if not settings.destinations:
        yield Finding("destination", "ok", "None is set, so sessions stay on this machine.")
    for name, destination in settings.destinations.items():
        label = f"{name} ({destination.address})"
        if problem := _send_test(settings, destination) if send_test else _connect(destination):
            fix = f"Start the backend, or correct the endpoint, protocol or headers of [destinations.{name}]."
            yield Finding("destination", "error", f"{label}: {problem}.", fix)
        else:
            yield Finding("destination", "ok", f"{label} {'took a test request' if send_test else 'is reachable'}.")


def _host_and_port(url: str, protocol: str = "") -> tuple[str, int]:
    parts = urlsplit(url if "://" in url else f"//{url}")
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 4317 if protocol == "grpc" else 80)


def _connect(destination: Destination) -> str:
    try:
        socket.create_connection(
            _host_and_port(destination.proxy or destination.endpoint, destination.protocol), 5
        ).close()
    except OSError as error:
        return (error.strerror or "no answer in time").lower()
    return ""


def _send_test(settings: Config, destination: Destination) -> str:
    from hooktrace.delivery.connection import Connection
    from hooktrace.delivery.otlp_spans import SpanEncoder

    if not destination.traces:
        return Connection(destination).send("metrics", b"").problem
    now = time.time_ns()
    session = f"doctor-{now}"
    span = Span(
        "session", "", trace_id(session), stable_id(session), 0, now, now, "ok", Origin(), "", {"hooktrace.test": True}
    )
    reply = Connection(destination).send(
        "traces", SpanEncoder({"service.name": settings.service_name}, ()).encode([(session, span)])
    )
    return "it answered, but rejected the test span" if reply.rejected else reply.problem


def _own_tracing(files: dict[Path, Settings], settings: Config) -> Iterator[Finding]:
    variables: Mapping[str, str] = os.environ | {
        name: str(value) for file in files.values() for name, value in _table(file, "env").items()
    }
    is_on = variables.get("CLAUDE_CODE_ENABLE_TELEMETRY", "0").lower() not in ("", "0", "false")
    if not is_on or "otlp" not in variables.get("OTEL_TRACES_EXPORTER", ""):
        return
    endpoint = variables.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or variables.get(
        "OTEL_EXPORTER_OTLP_ENDPOINT", "localhost:4318"
    )
    for name, destination in settings.destinations.items():
        if destination.traces and _backend(endpoint) == _backend(destination.endpoint):
            message = f"Claude Code's own tracing also goes to {name}, so token sums over spans are doubled there."
            yield Finding(
                "own_tracing",
                "warning",
                message,
                "Set OTEL_TRACES_EXPORTER=none, or sum only spans that have hooktrace.kind.",
            )


def _backend(url: str) -> tuple[str, int]:
    """One Collector has two ports, and loopback several names."""
    try:
        host, port = _host_and_port(url)
    except ValueError:
        return url, 0
    return "localhost" if config.is_loopback(host) else host, 4318 if port == 4317 else port

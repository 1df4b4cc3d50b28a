"""One destination's transport and credentials."""

import subprocess
import time

import msgspec

from hooktrace.config import Destination, check_header
from hooktrace.delivery.replies import Reply, Signal, Transport

HEADERS_LAST_SECONDS = 300


def _open(destination: Destination) -> Transport:
    # Imported on demand: gRPC alone would add 20 MB to every daemon.
    if destination.protocol == "grpc":
        from hooktrace.delivery.grpc import GrpcTransport

        return GrpcTransport(destination)
    from hooktrace.delivery.http import HttpTransport

    return HttpTransport(destination)


class Connection:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._transport: Transport | None = None
        self._fresh_headers: dict[str, str] = {}
        self._fresh_until = 0.0

    def send(self, signal: Signal, request: bytes) -> Reply:
        try:
            self._transport = self._transport or _open(self._destination)
        except OSError as error:
            return Reply("later", f"its CA or client certificate cannot be used ({error.strerror})")
        try:
            headers = self._headers()
        except (OSError, subprocess.SubprocessError, ValueError) as error:
            return Reply("later", f"headers_command {_describe(error)}")
        reply = self._transport.send(signal, request, headers)
        if reply.verdict == "later":
            # A certificate may have been renewed on disk.
            self._transport = None
        if reply.is_about_credentials:
            self._fresh_until = 0
        return reply

    def _headers(self) -> dict[str, str]:
        destination = self._destination
        if destination.headers_command and time.time() >= self._fresh_until:
            result = subprocess.run(
                destination.headers_command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30
            )
            fresh = msgspec.json.decode(result.stdout.decode("utf-8-sig"), type=dict[str, str])
            for name, value in fresh.items():
                check_header(name, value)
            self._fresh_headers, self._fresh_until = fresh, time.time() + HEADERS_LAST_SECONDS
        fixed = {name: value.get_secret_value() for name, value in destination.headers.items()}
        return {name.lower(): value for name, value in (fixed | self._fresh_headers).items()}


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"could not be started ({error.strerror})"
    if isinstance(error, subprocess.CalledProcessError):
        return f"exited with {error.returncode}"
    return "did not print a JSON object of headers" if isinstance(error, ValueError) else "timed out"

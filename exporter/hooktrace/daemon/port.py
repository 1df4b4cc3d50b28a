"""The daemon's loopback port, and the web view's token, which is valid only while the port is held without a break.

During a break another user can take the port, and an open tab then sends them its token.
"""

import errno
import os
import secrets
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from hooktrace.home import Home, write_atomically
from hooktrace.liveness import read_info
from hooktrace.system import this_process

_SOCKETS_VARIABLE = "HOOKTRACE_PORT_DESCRIPTORS"
_LISTEN_VARIABLE = "HOOKTRACE_PORT_SETTING"
_VISIT_VARIABLE = "HOOKTRACE_PORT_LAST_VISIT"
_FREE_PORT_TRIES = 5
_LOCALHOST = {"127.0.0.1", "::1"}


class Port:
    def __init__(self, home: Home) -> None:
        """Takes over the sockets that this process had before a restart."""
        self._home, self._listen = home, os.environ.pop(_LISTEN_VARIABLE, "")
        self.sockets = [socket.socket(fileno=number) for number in this_process.kept_descriptors(_SOCKETS_VARIABLE)]
        self.last_visit = int(os.environ.pop(_VISIT_VARIABLE, 0))
        """When the web view last asked for data."""

    def keep_through_restart(self) -> None:
        os.environ.update({_LISTEN_VARIABLE: self._listen, _VISIT_VARIABLE: str(self.last_visit)})
        this_process.keep_descriptors(_SOCKETS_VARIABLE, [one.fileno() for one in self.sockets])

    def open(self, listen: str) -> None:
        """Listen as this setting says, or on a free port if that one is taken."""
        if listen != self._listen or not self.sockets:
            self._home.web_token.unlink(missing_ok=True)
            for one in self.sockets:
                one.close()
            self._listen, self.sockets = listen, []
            if listen == "off":
                return
            self.sockets = _bind_this_or_a_free_port(*split(listen), urlsplit(read_info(self._home).url).port or 0)
        for file in (self._home.web_token, self._home.metrics_token):
            # On a full disk tracing goes on, and with no token nobody is let in.
            with suppress(OSError):
                if not file.exists():
                    write_atomically(file, secrets.token_urlsafe(32).encode())

    @property
    def number(self) -> int:
        return int(self.sockets[0].getsockname()[1])


def _bind_this_or_a_free_port(host: str, port: int, last_port: int) -> list[socket.socket]:
    """The last daemon's port is the first choice after the setting's, so that addresses and scrapers keep working."""
    for candidate in (port, last_port, *[0] * _FREE_PORT_TRIES):
        with suppress(OSError):
            return _bind(host, candidate)
    return _bind(host, 0)


def _bind(host: str, port: int) -> list[socket.socket]:
    """A browser tries both addresses of `localhost`, so neither may be left to someone else."""
    with ExitStack() as stack:
        first = stack.enter_context(_listener(host, port))
        sockets, (address, port, *_) = [first], first.getsockname()
        for other in _LOCALHOST - {address} if address in _LOCALHOST else ():
            try:
                sockets.append(stack.enter_context(_listener(other, port)))
            except OSError as error:
                # Any other error means that the machine has no such address, as where IPv6 is off.
                if error.errno == errno.EADDRINUSE:
                    raise
        stack.pop_all()
    return sockets


def _listener(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def split(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    return host.strip("[]"), int(port)

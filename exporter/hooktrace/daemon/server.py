"""The daemon's loopback port: /metrics and the web view."""

import logging
import secrets
import socket
import threading
import time
from collections.abc import Iterable
from functools import cached_property
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.server import create_server

from hooktrace.config import Config
from hooktrace.home import Home, write_atomically

log = logging.getLogger(__name__)


class Server:
    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._config = home, config
        self.url = self.problem = ""
        self.last_visit = 0
        """A page that is open keeps the daemon from going idle."""

    def start(self) -> None:
        if self._config.listen == "off":
            return
        if not self._home.token.exists():
            write_atomically(self._home.token, secrets.token_urlsafe(32).encode())
        host, _, port = self._config.listen.rpartition(":")
        address, family = host.strip("[]"), socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            try:
                listener = socket.create_server((address, int(port)), family=family)
            except OSError:
                listener = socket.create_server((address, 0), family=family)
                self.problem = (
                    f"{self._config.listen} is taken, so the daemon listens on port {listener.getsockname()[1]}."
                )
        except OSError as error:
            self.problem = f"The daemon cannot listen on {host} ({error.strerror}). Tracing goes on."
            return
        finally:
            if self.problem:
                log.warning("%s", self.problem)
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{listener.getsockname()[1]}"
        server = create_server(self._answer, sockets=[listener], threads=2, asyncore_loop_timeout=30, ident="hooktrace")
        threading.Thread(target=server.run, daemon=True).start()

    @cached_property
    def _application(self) -> WSGIApplication:
        # Most daemons are never asked, and stay smaller for it.
        from hooktrace.web.application import create

        return create(self._home, self._config, self._on_visit)

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._application(environ, start_response)

    def _on_visit(self) -> None:
        self.last_visit = time.time_ns()

"""The daemon's loopback port: /metrics and the web view."""

import logging
import threading
import time
from collections.abc import Iterable
from functools import cached_property
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.server import create_server

from hooktrace.config import Config
from hooktrace.daemon.port import Port, split
from hooktrace.home import Home

log = logging.getLogger(__name__)


class Server:
    def __init__(self, home: Home, config: Config, port: Port) -> None:
        self._home, self._config, self._port = home, config, port
        self.url = self.problem = ""

    def start(self) -> None:
        listen, port = self._config.listen, self._port
        try:
            port.open(listen)
        except OSError as error:
            self._warn(f"The daemon cannot listen on {listen} ({error.strerror}). Tracing goes on.")
            return
        if not port.sockets:
            return
        host, wanted = split(listen)
        if wanted not in (0, port.number):
            self._warn(f"{listen} is taken, so the daemon listens on port {port.number}.")
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{port.number}"
        server = create_server(
            self._answer, sockets=port.sockets, threads=2, asyncore_loop_timeout=30, ident="hooktrace"
        )
        threading.Thread(target=server.run, daemon=True).start()

    def _warn(self, problem: str) -> None:
        self.problem = problem
        log.warning("%s", problem)

    @cached_property
    def _application(self) -> WSGIApplication:
        # Most daemons are never asked, and stay smaller for it.
        from hooktrace.web.application import create

        return create(self._home, self._config, self._on_visit)

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._application(environ, start_response)

    def _on_visit(self) -> None:
        self._port.last_visit = time.time_ns()

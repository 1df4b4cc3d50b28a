"""Routes, and the checks that come before them."""

import hmac
import time
from contextlib import closing
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, NotFound, Unauthorized

from hooktrace.config import Config, is_loopback
from hooktrace.delivery import exposition, snapshot
from hooktrace.delivery.resource import constant_labels
from hooktrace.home import Home
from hooktrace.store import database


def create(home: Home, config: Config) -> WSGIApplication:
    def require_token(request: Request) -> None:
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(given.encode(), home.token.read_bytes()):
            raise Unauthorized

    @Request.application
    def application(request: Request) -> Response:
        # A page elsewhere can point its own name at 127.0.0.1.
        if not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
            raise Forbidden
        if request.path != "/metrics":
            raise NotFound
        if config.metrics_token:
            require_token(request)
        with closing(database.connect(home)) as db:
            values = snapshot.take(db, home, time.time_ns())
        body, content_type = exposition.render(values, constant_labels(config), request.headers.get("Accept", ""))
        return Response(body, content_type=content_type)

    return application

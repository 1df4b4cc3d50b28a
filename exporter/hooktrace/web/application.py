"""Routes, and which checks come before each."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from wsgiref.types import WSGIApplication

from msgspec import json
from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, HTTPException, MethodNotAllowed, NotFound

from hooktrace import __version__
from hooktrace.config import Config
from hooktrace.delivery import exposition, snapshot
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.store import database, retention
from hooktrace.text.sources import Sources
from hooktrace.web import guards, texts
from hooktrace.web.pages import ROUTES

STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, whose answers vary by machine: a browser refuses a module of the wrong type.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create(home: Home, config: Config, on_visit: Callable[[], None]) -> WSGIApplication:
    # A request's path is only ever a key here, never part of a file's name.
    files = {f"/{file.relative_to(STATIC)}": file for file in STATIC.rglob("*") if file.suffix in MEDIA_TYPES}
    files["/"] = STATIC / "index.html"
    # The whole store is replaced or rebuilt only between two starts of the daemon.
    started = time.time_ns()

    def metrics(request: Request) -> Response:
        if config.metrics_token:
            guards.require_metrics_token(request, home)
        with closing(database.connect(home)) as db:
            values = snapshot.take(db, home, time.time_ns())
        body, content_type = exposition.render(values, request.headers.get("Accept", ""))
        return Response(body, content_type=content_type)

    def data(request: Request) -> Response:
        guards.require_own_page(request)
        guards.require_web_token(request, home)
        on_visit()
        if request.path not in ROUTES and request.path not in texts.ROUTES:
            raise NotFound
        try:
            with closing(database.connect(home)) as db:
                # Read before the data, so that old data is never labelled as new.
                generation = f"{started}.{retention.deletions(db)}"
                if with_text := texts.ROUTES.get(request.path):
                    response = _json(with_text(Sources(home, db, config), request.args))
                else:
                    response = _json(ROUTES[request.path](db, request.args))
        except HooktraceError as error:
            raise BadRequest(str(error)) from None
        response.headers.update({"Hooktrace-Generation": generation, "Hooktrace-Version": __version__})
        return response

    def web_view(request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise MethodNotAllowed(["GET", "HEAD"])
        if request.path.startswith("/api/"):
            return data(request)
        if file := files.get(request.path):
            return Response(file.read_bytes(), mimetype=MEDIA_TYPES[file.suffix])
        raise NotFound

    @Request.application
    def application(request: Request) -> Response:
        guards.require_loopback_host(request)
        if request.path == "/metrics":
            return metrics(request)
        if not config.web:
            raise NotFound("The web view is turned off.")
        try:
            response = web_view(request)
        except HTTPException as refusal:
            response = _json({"error": refusal.description}, refusal.code)
            response.headers.extend(header for header in refusal.get_headers() if header[0] != "Content-Type")
        response.headers.update(guards.HEADERS)
        return response

    return application


def _json(value: object, status: int | None = None) -> Response:
    return Response(json.encode(value), status, mimetype="application/json")

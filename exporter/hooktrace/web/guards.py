"""Who may ask, and what a browser may do with the answer."""

import hmac
from pathlib import Path
from urllib.parse import urlsplit

from werkzeug import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from hooktrace.config import is_loopback
from hooktrace.home import Home

POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def require_loopback_host(request: Request) -> None:
    """A page elsewhere can point its own name at 127.0.0.1. Any port will do, so that a forwarded one works."""
    try:
        name = urlsplit(f"//{request.host}").hostname
    except ValueError:
        name = None
    if not name or not (is_loopback(name) or name.endswith(".localhost")):
        raise Forbidden


def require_own_page(request: Request) -> None:
    """Programs other than browsers send neither header."""
    own = f"{request.scheme}://{request.host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("same-origin", "none"):
        raise Forbidden("Only the web view's own page may ask.")


def require_web_token(request: Request, home: Home) -> None:
    if not _has_token(request, home.web_token):
        raise Unauthorized("The token is missing or wrong. `hooktrace ui` gives the address with it.")


def require_metrics_token(request: Request, home: Home) -> None:
    if not (_has_token(request, home.metrics_token) or _has_token(request, home.web_token)):
        raise Unauthorized(
            "Send the content of the file `token`, which is beside the store, as a bearer token.",
            www_authenticate=WWWAuthenticate("bearer"),
        )


def _has_token(request: Request, file: Path) -> bool:
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    try:
        token = file.read_bytes().strip()
    except FileNotFoundError:
        return False
    return bool(token) and hmac.compare_digest(given.encode(), token)

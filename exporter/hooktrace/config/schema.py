"""Every setting, declared once. docs/configuration.md is generated from these classes."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from hooktrace.tracing.conventions import CONTENT_ATTRIBUTES

MB = 1 << 20
Table = dict[str, Any]


def host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        return ""


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("must be a URL such as http://localhost:4318")
    return url


def _check_listen(address: str) -> str:
    match = re.fullmatch(r"\[?(.+?)\]?:(\d+)", address)
    if address == "off" or (match and int(match[2]) < 65536 and is_loopback(match[1])):
        return address
    raise ValueError('must be "off" or a loopback address with a port, such as 127.0.0.1:7464')


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_header(name: str, value: str) -> None:
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
        raise ValueError("a header's name must be one word, and its value one line of ASCII")


def _check_headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        check_header(name, value.get_secret_value())
    return headers


Url = Annotated[str, AfterValidator(_check_url)]
File = Annotated[Path, AfterValidator(Path.expanduser)]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Dollars = Annotated[float, Field(ge=0, le=1e6)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Destination(Section):
    """An OTLP backend. Each has its own queue, and receives what is traced after it was added."""

    endpoint: Url = Field(description="Base URL. Over HTTP, `/v1/traces` and `/v1/metrics` are added.")
    protocol: Literal["http/protobuf", "grpc"] = Field(
        default="http/protobuf", description="`http/protobuf` or `grpc`."
    )
    exact_endpoint: bool = Field(
        default=False, description="Use the URL as it stands, for a destination with one signal."
    )
    traces: bool = Field(default=True, description="Send spans.")
    metrics: bool = Field(default=True, description="Push metrics. A backend that has no such route is not an error.")
    headers: Annotated[dict[str, SecretStr], AfterValidator(_check_headers)] = Field(
        default={}, description="Sent with every request, and never shown."
    )
    headers_command: list[str] = Field(
        default=[],
        description="A program and its arguments, which prints a JSON object of headers. It runs again after "
        "five minutes or a refusal. While it fails, data is held.",
    )
    compression: Literal["gzip", "none"] = Field(default="none", description="`gzip` or `none`.")
    ca_file: File | None = Field(
        default=None, description="PEM file of the authorities to trust, in place of the system's."
    )
    client_cert_file: File | None = Field(default=None, description="PEM certificate for mutual TLS.")
    client_key_file: File | None = Field(default=None, description="Its key, unless the certificate's file holds it.")
    proxy: Url | None = Field(default=None, description="An HTTP proxy. The daemon does not read `HTTPS_PROXY`.")
    timeout_seconds: Positive = Field(default=10, description="After this a request has failed, and is tried again.")
    batch_bytes: int = Field(default=1 * MB, ge=1024, description="The largest request, before compression.")

    @property
    def address(self) -> str:
        """The endpoint without its login or query, either of which may be a secret."""
        parts = urlsplit(self.endpoint)
        return f"{parts.scheme}://{host_of(self.endpoint)}{parts.path}"


class Capture(Section):
    """Content to keep and send. All of it is off by default."""

    prompts: bool = Field(default=False, description="What the user asked.")
    replies: bool = Field(default=False, description="The last reply of each turn and subagent.")
    tool_input: bool = Field(default=False, description="Tool arguments, commands and paths included.")
    tool_output: bool = Field(default=False, description="The results of tool calls that succeeded.")
    errors: bool = Field(default=False, description="Error text, which often holds a command's output.")
    max_length: int = Field(default=2000, ge=16, le=100_000, description="Characters kept of each value.")
    redact: list[re.Pattern[str]] = Field(
        default=[], description="Regular expressions to blank, beside the built-in ones."
    )
    locked: bool = Field(default=False, description="In the system file: ignore the user's own `[capture]` table.")

    @property
    def classes(self) -> frozenset[str]:
        return frozenset(kind for kind in CONTENT_ATTRIBUTES if getattr(self, kind))


class Exclude(Section):
    """What is neither stored nor sent. Patterns are shell globs."""

    projects: list[str] = Field(
        default=[], description="Folder names, or paths. Folders below a match are excluded too."
    )
    tools: list[str] = Field(default=[], description="Tool names, such as `mcp__vault__*`.")


class Limits(Section):
    """What a limit drops is counted in `hooktrace_dropped_total` and shown by `hooktrace status`."""

    payload_mb: Positive = Field(default=128, description="A larger hook payload is dropped unread.")
    transcript_line_mb: Positive = Field(default=256, description="A longer transcript line is skipped.")
    spool_mb: Positive = Field(default=4096, description="Past this, the oldest unprocessed payloads are dropped.")
    spool_days: Positive = Field(default=30, description="Older unprocessed payloads are dropped.")
    store_mb: Positive = Field(default=4096, description="Past this, the oldest closed sessions are deleted.")
    store_days: Positive = Field(default=730, description="Sessions that ended earlier are deleted.")
    trace_spans: int = Field(default=2500, ge=1, description="Past this, a session goes on in a linked trace.")
    trace_hours: Positive = Field(default=12, description="Likewise, by age.")
    unseen_client_hours: Positive = Field(
        default=24, description="A client in another container or host is an orphan after this much silence."
    )
    idle_minutes: Positive = Field(
        default=30, description="The daemon exits after this long with nothing open or to deliver."
    )


class Price(Section):
    """US dollars per million tokens, in place of the list price of this model."""

    input: Dollars = Field(description="Uncached input.")
    output: Dollars = Field(description="Output.")
    cache_read: Dollars | None = Field(default=None, description="By default, 0.1 times `input`.")
    cache_write: Dollars | None = Field(default=None, description="Five-minute writes. By default, 1.25 times `input`.")
    cache_write_1h: Dollars | None = Field(default=None, description="One-hour writes. By default, 2 times `input`.")
    web_search: Dollars | None = Field(default=None, description="Dollars for one web search. By default, 0.01.")
    fast_multiple: Positive | None = Field(
        default=None, description="How many times these rates fast mode costs. By default as listed, or else unpriced."
    )
    context_window: int | None = Field(default=None, gt=0, description="In tokens. By default, as listed.")


class Notify(Section):
    """Messages from the daemon. None is sent until `desktop` or `urls` is set."""

    desktop: bool = Field(default=False, description="Show desktop notifications.")
    urls: list[SecretStr] = Field(default=[], description="Apprise URLs, such as `json://host/path` or `slack://…`.")
    waiting_minutes: float = Field(default=3, ge=0, description="Tell when a session has waited this long. 0 is never.")
    long_turn_minutes: float = Field(
        default=5, ge=0, description="Tell when a turn this long has finished. 0 is never."
    )
    rate_limit: bool = Field(default=True, description="Tell when a turn fails on a rate limit.")


class Config(Section):
    service_name: str = Field(default="claude-code", description="`service.name` of spans and metrics.")
    team: str = Field(default="", description="`hooktrace.team` on spans, and the `team` label on metrics.")
    environment: str = Field(default="", description="`deployment.environment.name`, and the `environment` label.")
    identity: Literal["none", "pseudonym", "name"] = Field(
        default="none", description="`name` sends `user.name`; `pseudonym` sends a keyed hash of it as `user.hash`."
    )
    user: str = Field(default="", description="The name for `identity`. By default, the login name.")
    pseudonym_key: SecretStr | None = Field(
        default=None, description="With a shared key a person has one pseudonym on all machines; without, one on each."
    )
    resource: dict[str, str | bool | int | float] = Field(default={}, description="More resource attributes.")
    traceparent: Literal["link", "parent"] = Field(
        default="link",
        description="With `parent`, a session started with `TRACEPARENT` set joins that trace, below that span.",
    )
    listen: Annotated[str, AfterValidator(_check_listen)] = Field(
        default="127.0.0.1:7464", description="Loopback address of `/metrics` and the web view, or `off`."
    )
    web: bool = Field(default=True, description="Serve the web view.")
    metrics_token: bool = Field(
        default=True, description="`/metrics` needs a token. With `false`, every user of the machine can read it."
    )
    metrics_interval_seconds: Positive = Field(default=15, description="How often changed metrics are pushed.")
    destinations: dict[str, Destination] = {}
    capture: Capture = Capture()
    exclude: Exclude = Exclude()
    limits: Limits = Limits()
    prices: dict[str, Price] = {}
    notify: Notify = Notify()

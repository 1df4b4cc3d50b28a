"""Who is sending: the OpenTelemetry resource of this installation."""

import hmac
import secrets
import time
import uuid

from msgspec import Struct

from hooktrace import __version__
from hooktrace.config import Config
from hooktrace.store import database
from hooktrace.store.database import Database, transaction
from hooktrace.system import this_process
from hooktrace.tracing.spans import Attributes


class Instance(Struct):
    id: str = ""
    since: int = 0
    secret: str = ""


def instance(db: Database) -> Instance:
    """Made at the daemon's first run, not at install, so that a machine image does not clone it."""
    with transaction(db):
        saved = database.get(db, "instance", Instance, Instance())
        if not saved.id:
            saved = Instance(str(uuid.uuid4()), time.time_ns(), secrets.token_hex(16))
            database.put(db, "instance", saved)
    return saved


def _user_name(config: Config) -> str:
    return config.user or this_process.login_name()


def resource_attributes(config: Config, this: Instance) -> Attributes:
    attributes: Attributes = {
        "service.name": config.service_name,
        "service.instance.id": this.id,
        "telemetry.distro.name": "hooktrace",
        "telemetry.distro.version": __version__,
    }
    if config.team:
        attributes["hooktrace.team"] = config.team
    if config.environment:
        attributes["deployment.environment.name"] = config.environment
    if config.identity == "name":
        attributes["user.name"] = _user_name(config)
    elif config.identity == "pseudonym":
        key = config.pseudonym_key.get_secret_value() if config.pseudonym_key else this.secret
        attributes["user.hash"] = hmac.digest(key.encode(), _user_name(config).encode(), "sha256").hex()[:16]
    return {**config.resource, **attributes}


def constant_labels(config: Config) -> dict[str, str]:
    """On every series, because most backends make no labels of resource attributes."""
    labels = {
        "team": config.team or config.resource.get("hooktrace.team"),
        "environment": config.environment or config.resource.get("deployment.environment.name"),
    }
    return {name: str(value) for name, value in labels.items() if value}

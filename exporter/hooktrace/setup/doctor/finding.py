"""One result of a check."""

from typing import Literal

from msgspec import Struct


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "error"]
    message: str
    fix: str = ""

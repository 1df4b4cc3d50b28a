"""Brings the fold's saved state of a session from one store format to the next, as plain dicts and lists."""

from typing import Any

State = dict[str, Any]


def from_format_1(state: State) -> State:
    renamed = {"lanes": "conversations", "speaker": "hook_client"}
    return {renamed.get(name, name): value for name, value in state.items()}

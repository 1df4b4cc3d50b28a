"""Brings the fold's saved state of a session from one store format to the next, as plain dicts and lists."""

from typing import Any

State = dict[str, Any]


def from_format_1(state: State) -> State:
    renamed = {"lanes": "conversations", "speaker": "hook_client"}
    state = {renamed.get(name, name): value for name, value in state.items()}
    turns = [state[name] for name in ("turn", "previous_turn") if state.get(name)]
    for run in (*turns, *state.get("agents", {}).values(), *state.get("past_agents", {}).values()):
        run["phase"] = _phase(run)
        # A timeline names a phase by its rank, and a new one now ranks above tools and the model.
        if intervals := run.get("timeline", {}).get("intervals"):
            run["timeline"]["intervals"] = [(start, end, rank + (rank >= 3)) for start, end, rank in intervals]
    for conversation in state.get("conversations", {}).values():
        if (call := conversation.get("call")) and call["response"].pop("fast", False):
            call["response"]["terms"] = {"hooktrace.speed": "fast"}
    return state


def _phase(run: State) -> str:
    """Format 1 kept this in four fields, and left out those that had their default."""
    if run.get("done"):
        return "finished"
    if run.get("end"):
        return "ended_by_hook" if run.get("ended_by_hook") else "ended_by_row"
    return "awaiting_model" if run.get("awaits_model", True) else "answered"

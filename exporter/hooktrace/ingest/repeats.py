"""Tells the rows of one response from those of the next, where a gateway gives both the same id."""

from hooktrace.claude.rows import Row
from hooktrace.claude.transcript_files import LastResponse
from hooktrace.tracing import observations as seen
from hooktrace.tracing.observations import AGAIN

SHORTEST_UNIQUE_ID, FEWEST_CHARACTERS = 16, 8


def looks_unique(name: str) -> bool:
    return len(name) >= SHORTEST_UNIQUE_ID and len(set(name)) >= FEWEST_CHARACTERS


def is_trusted(response: seen.Responded) -> bool:
    """Whether the id can stand for the response until it is seen to repeat. Bedrock and Vertex give no request id."""
    return bool(response.request_id or response.id.startswith("msg_")) and looks_unique(response.id)


def may_repeat(call_id: str) -> bool:
    """Other vendors' models number their calls, as in `call_0` or `functions.Bash:0`."""
    return len(call_id) < SHORTEST_UNIQUE_ID or ":" in call_id


def made_unique(given: str, row: Row) -> str:
    return f"{given}{AGAIN}{row.uuid or row.timestamp}"


def note_row(last: LastResponse, observations: list[seen.Observation]) -> None:
    """For a row that follows the response and is none itself."""
    calls = last.calls or {}
    for one in observations:
        if isinstance(one, seen.ToolEnded):
            one.id, last.followed_by = calls.get(one.id, one.id), last.followed_by or "result"
        elif isinstance(one, seen.AgentLinked):
            one.call_id = calls.get(one.call_id, one.call_id)
        elif isinstance(one, seen.Prompted | seen.CommandTyped | seen.StopRefused):
            last.followed_by = "prompt"


def latest(response: seen.Responded, given: str, before: LastResponse | None, by_row: bool) -> LastResponse:
    # Where the gateway gives no request id, newer clients still have a reference of their own.
    request, context = response.request_id or response.ref, response.usage.context
    previous = before.id if before else ""
    return LastResponse(given, response.id, request, response.at, context, response.stop_reason, previous, by_row)


def note_further_row(last: LastResponse, response: seen.Responded) -> None:
    response.id = last.name
    if response.at > last.at:
        last.at, last.stop_reason, last.followed_by = response.at, response.stop_reason, ""


def is_another(last: LastResponse, response: seen.Responded) -> bool:
    """For a row with the same id as the response before it."""
    if last.request_id and (request := response.request_id or response.ref):
        return last.request_id != request and response.at >= last.at
    if response.at <= last.at:
        return False
    if last.followed_by != "result":
        return bool(last.followed_by)
    # The client runs a tool while the response still streams, so a result can stand between two of its rows.
    pairs = ((last.context, response.usage.context), (last.stop_reason, response.stop_reason))
    if any(before and now and before != now for before, now in pairs):
        return True
    # A row with no stop reason may be an early one.
    is_ended = bool(last.stop_reason) or not last.context
    return is_ended and (last.name != last.id or not (last.previous_id or looks_unique(last.id)))

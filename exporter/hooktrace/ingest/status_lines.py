"""The status line's input comes through the spool like a hook's, but is no event and never reaches the fold."""

from hooktrace.claude.hooks import Hook
from hooktrace.claude.payloads import Payload
from hooktrace.store import changes, database, status_lines, tombstones
from hooktrace.store.database import Database
from hooktrace.store.status_lines import Reading, StatusLine
from hooktrace.tracing.spans import DAY, SECOND

# No window is this long, and a reading that never ended would never leave.
LATEST_RESET = 31 * DAY


def is_status_line(payload: Payload) -> bool:
    return bool(payload.session_id and (payload.cost or payload.rate_limits or payload.context_window))


def read(hook: Hook, has_own_prices: bool) -> StatusLine:
    """The client knows nothing of the user's own prices, so with those its cost is of no use."""
    payload, readings = hook.payload, {}
    for name in ("five_hour", "seven_day"):
        window = getattr(payload.rate_limits, name, None)
        if window and window.used_percentage is not None and 0 < window.resets_at * SECOND - hook.at < LATEST_RESET:
            # The client multiplies a ratio by 100, which gives numbers such as 56.99999999999999.
            readings[name] = Reading(round(window.used_percentage, 6), int(window.resets_at) * SECOND)
    return StatusLine(
        payload.session_id,
        hook.at,
        hook.client.pid,
        status_lines.folder_of(payload.transcript_path or ""),
        payload.cost.total_cost_usd if payload.cost and not has_own_prices else None,
        payload.cost.total_api_duration_ms if payload.cost else 0,
        readings,
    )


def write(db: Database, lines: list[StatusLine]) -> None:
    """Call inside a transaction, after the sessions' hooks are stored."""
    is_kept = {session_id: _is_kept(db, session_id) for session_id in {line.session_id for line in lines}}
    for line in lines:
        if is_kept[line.session_id]:
            status_lines.record(db, line)


def _is_kept(db: Database, session_id: str) -> bool:
    tombstone = tombstones.get(db, session_id)
    if key := changes.key_of(db, session_id):
        return not (tombstone.is_excluded or tombstones.is_stored_as_excluded(db, key))
    # A purged session that is still open goes on drawing its status line. Only new work brings it back.
    return not (tombstone.is_excluded or tombstone.purged_until or database.get(db, "purged_until", int, 0))

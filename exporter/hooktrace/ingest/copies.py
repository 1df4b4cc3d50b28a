"""Tells a session's own rows from copies. A fork copies its parent's rows, and a resume can repeat them."""

from hooktrace.claude.rows import Row
from hooktrace.claude.transcript_files import Cursor
from hooktrace.store import changes
from hooktrace.store.database import Database
from hooktrace.tracing import observations as seen
from hooktrace.tracing.spans import stable_id
from hooktrace.tracing.state import Session

# Gateways and test servers hand out ids like msg_1, which other sessions get too.
SHORTEST_UNIQUE_ID = 16
CLAIMED_BY_UUID = (seen.Prompted, seen.CommandTyped, seen.Compacted)
REMEMBERED = 4


class Copies:
    """The first session to read a prompt or response claims it. The rows after a copy are copies too."""

    def __init__(self, db: Database, session: Session, is_optimistic: bool = False, is_replay: bool = False) -> None:
        """Copies come first in a file. An optimistic reader stops asking the store once it has met a response of the
        session's own, and so must expect a Conflict when it writes. A replay takes the session's own claims as unread.
        """
        self._is_optimistic, self._is_replay = is_optimistic, is_replay
        self._db, self._session, self._owner = db, session, stable_id(session.id)
        self._claims: dict[int, int] = {}

    def take_claims(self) -> list[tuple[int, int]]:
        claims, self._claims = self._claims, {}
        return sorted(claims.items())

    def sift(self, observations: list[seen.Observation], row: Row, cursor: Cursor) -> list[seen.Observation]:
        first, session = observations[0], self._session
        if type(first) is seen.Responded:
            key = first.id
        elif isinstance(first, CLAIMED_BY_UUID):
            key = row.uuid or f"{session.id}/{first.agent}/{first.at}"
        elif cursor.copying and type(first) is not seen.Reported:
            return observations if 0 < cursor.read_until < first.at else []
        else:
            return observations
        if key in cursor.own and not (cursor.copying and cursor.read_until):
            return [] if cursor.copying else observations

        if row.request_session_id and row.request_session_id != session.id:
            # Only responses carry the mark, so the prompt before this one was claimed in error.
            if (
                cursor.own
                and not cursor.copying
                and not session.accounted
                and not session.conversation(first.agent).call
            ):
                self._claims.pop(stable_id(cursor.own[-1]), None)
            owner: int | None = 0
        else:
            claim = stable_id(key if len(key) >= SHORTEST_UNIQUE_ID else f"{key}/{first.at}")
            owner = self._claims.get(claim)
            if owner is None and not (self._is_optimistic and session.accounted):
                owner = changes.claim_owner(self._db, claim)
                if owner == self._owner and self._is_replay:
                    owner = None
            if owner is None:
                self._claims[claim] = self._owner
        # What happens while a session's hooks run is its own, whoever else has the same id.
        cursor.copying = owner is not None and (
            owner == self._owner or first.at < session.live_since or first.at <= cursor.read_until
        )
        # A response that was half read when its file was rewritten has more rows to come.
        if owner == self._owner and 0 < cursor.read_until < first.at:
            cursor.copying = False
        if not cursor.copying:
            if first.at > cursor.read_until:
                cursor.read_until = 0
            cursor.own = (*cursor.own[1 - REMEMBERED :], key)
            return observations
        return [] if owner == self._owner else [seen.Copied(first.at, first.agent, False)]

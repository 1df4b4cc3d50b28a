"""Subagents, fed straight to the fold."""

from hooktrace.tracing.fold import apply
from hooktrace.tracing.state import Fold, Rules, Session
from tests.support.author import Author, rows_only, use
from tests.support.observations import observe


def test_work_is_emitted_only_once_an_old_transcript_has_named_its_subagent():
    session = Author().prompt().response(use("task", "Task"))
    session.response(use("read", "Read"), agent="x").result("read", agent="x").response(agent="x")
    session.result("task", toolUseResult={"agentId": "x", "agentType": "Explore"})
    fold, emitted = Fold(Session("s"), Rules()), []
    for observation in observe(rows_only(session)):
        apply(fold, observation)
        emitted += [(span.kind, span.agent) for span in fold.spans]
        fold.spans = []
    assert emitted == [("tool", "Explore"), ("model", "Explore"), ("tool", "")]

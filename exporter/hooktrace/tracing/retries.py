"""`api_retry` events. An `api_error` row gives a retry with its status.

Client 2.1.358 writes none in a terminal or for a subagent. There a retry shows only as the same request made again.
"""

from msgspec.structs import replace

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import phases, runs
from hooktrace.tracing.metrics import RETRIES, Count
from hooktrace.tracing.observations import Requested, Retried
from hooktrace.tracing.spans import MILLISECOND, Attributes, Event
from hooktrace.tracing.state import Conversation, Fold, Run
from hooktrace.tracing.timeline import RETRY


def retried(fold: Fold, seen: Retried) -> None:
    session = fold.session
    key = f"retry/{seen.agent}/{seen.at}/{seen.attempt}"
    if key in session.finished:
        return
    session.remember(key)
    run, conversation = runs.working_run(fold, seen), session.conversation(seen.agent)
    if seen.at < conversation.request_at and conversation.inferred_retries:
        # The next attempt's row was written first, and this retry is already counted.
        _give_status(run, seen.status, seen.attempt, conversation)
        return
    attributes: Attributes = {attr.RETRY_ATTEMPT: seen.attempt, attr.RETRY_DELAY_MS: seen.delay // MILLISECOND}
    if seen.status:
        attributes[attr.HTTP_STATUS] = seen.status
    if not run.is_finished:
        fold.note(run, Event("api_retry", seen.at, attributes))
        began = max(conversation.ready_at, conversation.request_at, conversation.retry_until) or seen.at
        runs.spend(session, seen.agent, RETRY, min(began, seen.at), seen.at + seen.delay)
        phases.move(run, "input")
        conversation.retry_at, conversation.retry_until = conversation.retry_at or seen.at, seen.at + seen.delay
    conversation.has_error_row = True
    _count(fold, conversation, str(seen.status or "none"))


def repeated(fold: Fold, seen: Requested, conversation: Conversation) -> None:
    """The conversation's last request is made again. When it failed, and with what status, is not recorded."""
    session, began = fold.session, min(conversation.request_at, seen.at)
    conversation.attempts += 1
    if conversation.has_error_row or not (run := session.open_run(seen.agent)):
        return
    attributes: Attributes = {
        attr.RETRY_ATTEMPT: conversation.attempts - 1,
        attr.RETRY_DELAY_MS: (seen.at - began) // MILLISECOND,
        attr.RETRY_INFERRED: True,
    }
    fold.note(run, Event("api_retry", began, attributes))
    runs.spend(session, seen.agent, RETRY, began, seen.at)
    conversation.inferred_retries += 1
    run.last = max(run.last, seen.at)
    if not (conversation.call and conversation.call.response.ref == seen.ref):
        conversation.retry_at, conversation.retry_until = conversation.retry_at or began, seen.at
    _count(fold, conversation, "unknown")


def reveal(run: Run, status: int, conversation: Conversation) -> None:
    """The client gave up on a request with this status, which its earlier attempts will have had too."""
    if conversation.inferred_retries:
        _give_status(run, status, 0, conversation)


def _give_status(run: Run, status: int, attempt: int, conversation: Conversation) -> None:
    """To the inferred retries of the conversation's last request: to one attempt, or with 0 to all."""
    for index, event in enumerate(run.events):
        facts = event.attributes
        is_of_request = attr.RETRY_INFERRED in facts and event.at >= conversation.first_request_at
        if status and is_of_request and attempt in (0, facts[attr.RETRY_ATTEMPT]):
            run.events[index] = replace(event, attributes={attr.HTTP_STATUS: status} | facts)


def _count(fold: Fold, conversation: Conversation, status: str) -> None:
    # Counted now, not with the turn, because retries are the early warning.
    fold.count(Count(RETRIES.name, (conversation.model or fold.session.model or "unknown", status)))

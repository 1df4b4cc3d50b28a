"""`model` spans: one for each API response, and one for usage that only the client's own totals show."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import phases, runs
from hooktrace.tracing.metrics import RETRIES, Count
from hooktrace.tracing.observations import Reported, Requested, Responded, Retried
from hooktrace.tracing.spans import MILLISECOND, Attributes, Event, Span
from hooktrace.tracing.state import GRACE, Conversation, Fold, ModelCall, Process, Run, Session
from hooktrace.tracing.timeline import MODEL, RETRY
from hooktrace.tracing.usage import Usage

LAST_RESPONSES = ("end_turn", "stop_sequence", "refusal")


def requested(fold: Fold, seen: Requested) -> None:
    session = fold.session
    conversation = session.conversation(seen.agent)
    if seen.model and not seen.agent:
        session.model = seen.model
    # The request's row may be written after its response's.
    if conversation.call and conversation.call.response.ref == seen.ref:
        conversation.call.start = min(conversation.call.end, max(conversation.call.start, seen.at))
    else:
        conversation.request_ref, conversation.request_at = seen.ref, seen.at


def responded(fold: Fold, seen: Responded) -> None:
    run = _take_response(fold, seen)
    if run and run.phase != "finished":
        phases.move(run, "response")
        if seen.content:
            run.content |= seen.content
        if seen.stop_reason in LAST_RESPONSES and run.is_working:
            phases.propose_end(fold.session, run, seen.at, "ok", by_hook=False, certain=False)


def _take_response(fold: Fold, seen: Responded) -> Run | None:
    """Returns the run that the response belongs to, unless it was counted before."""
    session = fold.session
    conversation = session.conversation(seen.agent)
    call = conversation.call
    if call and call.response.id == seen.id:
        # Every row repeats the usage, and early ones may hold a smaller output count.
        if seen.usage.output >= call.response.usage.output:
            call.response = seen
        if seen.at > call.end:
            call.end = seen.at
        return runs.working_run(fold, seen)
    if seen.id in session.finished:
        return None
    finish_call(fold, conversation)
    run = runs.working_run(fold, seen)
    start = conversation.request_at if seen.ref and conversation.request_ref == seen.ref else conversation.ready_at
    start = min(seen.at, max(start, conversation.retry_until, run.start))
    conversation.call = ModelCall(seen, run.trace, run.id, run.label, start, seen.at)
    conversation.retry_at = conversation.retry_until = 0
    if run.phase == "finished":
        conversation.call.due = session.remind(session.last + GRACE)
    if not seen.agent:
        session.model = seen.model
    return run


def retried(fold: Fold, seen: Retried) -> None:
    session = fold.session
    key = f"retry/{seen.agent}/{seen.at}/{seen.attempt}"
    if key in session.finished:
        return
    session.remember(key)
    run, conversation = runs.working_run(fold, seen), session.conversation(seen.agent)
    attributes: Attributes = {
        attr.RETRY_ATTEMPT: seen.attempt,
        attr.RETRY_DELAY_MS: seen.delay // MILLISECOND,
    }
    if seen.status:
        attributes[attr.HTTP_STATUS] = seen.status
    if not run.is_finished:
        fold.note(run, Event("api_retry", seen.at, attributes))
        began = max(conversation.ready_at, conversation.request_at, conversation.retry_until) or seen.at
        runs.spend(session, seen.agent, RETRY, min(began, seen.at), seen.at + seen.delay)
        phases.move(run, "input")
        conversation.retry_at, conversation.retry_until = conversation.retry_at or seen.at, seen.at + seen.delay
    # Counted now, not with the turn, because retries are the early warning.
    fold.count(seen.at, Count(RETRIES.name, (session.model or "unknown", str(seen.status or "none"))))


def finish_call(fold: Fold, conversation: Conversation) -> None:
    call, conversation.call = conversation.call, None
    if not call:
        return
    session, response = fold.session, call.response
    session.remember(response.id)
    if call.end > conversation.ready_at:
        conversation.ready_at = call.end
    runs.spend(session, response.agent, MODEL, call.start, call.end)
    attributes: Attributes = {attr.RESPONSE_ID: response.id}
    if response.request_id:
        attributes[attr.REQUEST_ID] = response.request_id
    if response.stop_reason:
        attributes[attr.STOP_REASON] = response.stop_reason
    if 0 < session.rate_limited_at <= call.start:
        session.rate_limited_at, attributes[attr.AFTER_RATE_LIMIT] = 0, True
    if response.fast:
        attributes[attr.SPEED] = "fast"
    _emit(fold, call, response.id, response.model, response.usage, attributes)
    for number, (model, usage) in enumerate(response.advisors or ()):
        _emit(fold, call, f"{response.id}/advisor/{number}", model, usage, {attr.ADVISOR: True})


def _emit(fold: Fold, call: ModelCall, key: str, model: str, usage: Usage, attributes: Attributes) -> None:
    session, response = fold.session, call.response
    is_response = key == response.id
    cost = None
    if card := fold.rules.price(model, is_response and response.fast, call.end):
        # A remainder sums several calls, so its size says nothing of the long-context tier.
        rates = card.rates(0 if attr.UNATTRIBUTED in attributes else usage.context)
        cost = rates.cost(usage)
    if is_response:
        window = (0 if response.agent else session.context_window) or (card.context_window if card else 0)
        if window:
            attributes[attr.CONTEXT_WINDOW] = window
        if response.cache_miss:
            cause, tokens = response.cache_miss
            attributes[attr.MISS_CAUSE], attributes[attr.MISS_TOKENS] = cause, tokens
            if card:
                attributes[attr.MISS_COST] = rates.rebuild_cost(tokens, usage)
    (session.accounted.get(model) or session.accounted.setdefault(model, Usage())).add(usage)
    for open_span in fold.open_ancestors(response.agent, call.parent):
        open_span.usage.add(usage)
        open_span.model_calls += is_response
        if cost is None:
            open_span.unpriced_calls += 1
        else:
            open_span.cost += cost
    fold.emit(
        Span(
            kind="model",
            subject=model,
            trace=call.trace,
            id=session.span_id(key),
            parent=call.parent,
            start=call.start,
            end=call.end,
            outcome="ok",
            origin=session.origin,
            agent=call.agent_type,
            attributes=attributes,
            usage=usage,
            cost=cost,
        ),
        response.agent,
    )


def reported(fold: Fold, seen: Reported) -> None:
    # Settled only when the process closes: a subagent's rows may still be unread.
    fold.session.reported, fold.session.exited_at = seen.usage, seen.at


def _account_under_requested_names(session: Session, totals: dict[str, Usage]) -> None:
    """Totals name the model as it was requested. Bedrock, a gateway or an alias answers under another name."""
    for answered in [model for model in session.accounted if model not in totals]:
        usage = session.accounted[answered]
        rests = {model: total.beyond(session.accounted.get(model, Usage())) for model, total in totals.items()}
        namesakes = [model for model in totals if model in answered or answered in model]
        large_enough = [model for model, rest in rests.items() if not any(usage.beyond(rest).by_type().values())]
        # With no candidate, this usage is a killed client's, which wrote no totals.
        if candidates := namesakes or large_enough:
            requested = min(candidates, key=lambda model: abs(rests[model].output - usage.output))
            session.accounted.setdefault(requested, Usage()).add(session.accounted.pop(answered))


def emit_remainder(fold: Fold, process: Process, at: int) -> None:
    """Emits the usage that the client's totals have beyond its rows: compaction and title calls write none."""
    session = fold.session
    totals, session.reported = session.reported, {}
    if totals:
        _account_under_requested_names(session, totals)
    for model, total in totals.items():
        accounted = session.accounted.setdefault(model, Usage())
        rest = total.beyond(accounted)
        if session.inherits and not session.has_baseline:
            # A fork's totals include its parent's, and nothing says how much that is.
            accounted.add(rest)
        elif rest != Usage():
            call = ModelCall(Responded(at, "", False, "", model, rest), process.trace, process.id, "", at, at)
            key = f"remainder/{process.id}/{model}"
            _emit(fold, call, key, model, rest, {attr.UNATTRIBUTED: True})
    session.has_baseline |= bool(totals)

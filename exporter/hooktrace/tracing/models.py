"""`model` spans: one for each API response."""

from math import inf

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import phases, retries, runs, threads
from hooktrace.tracing.costs import bedrock_endpoint, set_cost
from hooktrace.tracing.observations import AGAIN, Requested, Responded
from hooktrace.tracing.spans import SECOND, Attributes, Span
from hooktrace.tracing.state import GRACE, Billed, Conversation, Fold, ModelCall, Run, Session
from hooktrace.tracing.timeline import HOOK, MODEL
from hooktrace.tracing.usage import Usage

LAST_RESPONSES = ("end_turn", "stop_sequence", "refusal")
# The client needs less than this from its last hook event to a request, unless a hook is slow.
LONGEST_PREPARATION = SECOND


def requested(fold: Fold, seen: Requested) -> None:
    session = fold.session
    conversation = session.conversation(seen.agent)
    if seen.model and not seen.agent:
        session.model = seen.model
    if seen.ref and seen.ref == conversation.request_ref:
        return
    if seen.repeats and seen.repeats == conversation.request_ref:
        retries.repeated(fold, seen, conversation)
    else:
        conversation.attempts, conversation.inferred_retries, conversation.first_request_at = 1, 0, seen.at
    since, conversation.request_hook_at = conversation.request_hook_at, 0
    if since and seen.at - since >= LONGEST_PREPARATION:
        runs.spend(session, seen.agent, HOOK, since, seen.at)
    conversation.request_ref, conversation.request_at = seen.ref, seen.at
    conversation.model, conversation.has_error_row = seen.model, False
    # The request's row may be written after its response's.
    if conversation.call and conversation.call.response.ref == seen.ref:
        conversation.call.start = min(conversation.call.end, max(conversation.call.start, seen.at))


def take_request_since(session: Session, at: int) -> Requested | None:
    """Takes back an unanswered request made after a prompt at `at`. Its row can be written before the prompt's."""
    conversation = session.conversation("")
    ref, answered = conversation.request_ref, conversation.call.response.ref if conversation.call else ""
    if ref in ("", answered) or conversation.first_request_at < at:
        return None
    request = Requested(conversation.request_at, "", False, ref, conversation.model)
    conversation.request_ref, conversation.request_at = "", 0
    return request


def responded(fold: Fold, seen: Responded) -> None:
    run = _take_response(fold, seen)
    if run and run.phase != "finished":
        phases.move(run, "response")
        if seen.effort:
            run.attributes[attr.EFFORT] = seen.effort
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
    conversation.retry_at = conversation.retry_until = conversation.hook_at = conversation.request_hook_at = 0
    if run.phase == "finished":
        conversation.call.due = session.remind(session.last + GRACE)
    if not seen.agent and seen.model != session.model:
        session.bedrock_endpoint = bedrock_endpoint(session.model) or session.bedrock_endpoint
        session.model = seen.model
    return run


def finish_call(fold: Fold, conversation: Conversation) -> None:
    call, conversation.call = conversation.call, None
    if not call:
        return
    session, response = fold.session, call.response
    session.remember(response.id)
    if call.end > conversation.ready_at:
        conversation.ready_at = call.end
    runs.spend(session, response.agent, MODEL, call.start, call.end)
    terms = _terms(session, response)
    own, *advice = _spans(fold, call, terms)
    if 0 < session.rate_limited_at <= call.start:
        session.rate_limited_at, session.limit, own.attributes[attr.AFTER_RATE_LIMIT] = 0, None, True
    emit(fold, own, response.agent, call.is_history)
    _account(session, response.requested or response.model, own).terms = terms
    for span in advice:
        emit(fold, span, response.agent, call.is_history)
        _account(session, span.subject, span)


def price_open_calls(fold: Fold) -> None:
    """Call before the state is saved."""
    for conversation in [one for view in threads.views(fold.session) for one in view.conversations.values()]:
        if call := conversation.call:
            spans = _spans(fold, call, _terms(fold.session, call.response))
            call.costs = {span.id: fold.rules.price(span) for span in spans}


def _spans(fold: Fold, call: ModelCall, terms: Attributes | None) -> list[Span]:
    """The response's own span, and one for each advisor. They have no cost yet."""
    session, response = fold.session, call.response
    attributes: Attributes = {attr.RESPONSE_ID: response.id.partition(AGAIN)[0]}
    if response.helper:
        attributes[attr.HELPER] = response.helper
    if response.request_id:
        attributes[attr.REQUEST_ID] = response.request_id
    if response.stop_reason:
        attributes[attr.STOP_REASON] = response.stop_reason
    run = session.agents.get(response.agent)
    reported = run.context_window if run else 0 if response.agent else session.context_window
    if window := reported or fold.rules.context_window(response.model):
        attributes[attr.CONTEXT_WINDOW] = window
    if response.cache_miss:
        cause, tokens = response.cache_miss
        attributes[attr.MISS_CAUSE], attributes[attr.MISS_TOKENS] = cause, min(tokens, response.usage.cache_write)
    if response.effort:
        attributes[attr.EFFORT] = response.effort
    if response.skill:
        attributes[attr.SKILL] = response.skill
    if response.server:
        attributes[attr.MCP_SERVER] = response.server
    if response.is_partial:
        attributes[attr.USAGE_LOWER_BOUND] = True
    if terms:
        attributes |= terms
    spans = [new_span(session, call, response.id, response.model, response.usage, attributes)]
    if not response.advisors:
        return spans
    for number, (model, usage) in enumerate(response.advisors):
        # An advisor runs where the call does, but not at its speed.
        where = {name: value for name, value in (terms or {}).items() if name != attr.SPEED}
        key = f"{response.id}/advisor/{number}"
        spans.append(new_span(session, call, key, model, usage, {attr.ADVISOR: True} | where))
    return spans


def _terms(session: Session, response: Responded) -> Attributes | None:
    """Bedrock answers under the model's plain name, so only the request tells its endpoint."""
    endpoint = response.requested and bedrock_endpoint(response.requested)
    if not endpoint and response.id.startswith("msg_bdrk_"):
        endpoint = bedrock_endpoint(response.model) or session.bedrock_endpoint or "unknown"
    return (response.terms or {}) | {attr.BEDROCK_ENDPOINT: endpoint} if endpoint else response.terms


def billed(session: Session, name: str) -> Billed:
    if name not in session.billed:
        # 0.1.0 saved the usage of earlier calls, but not their cost.
        session.billed[name] = Billed(name, inf if name in session.accounted else 0.0)
        session.accounted.setdefault(name, Usage())
    return session.billed[name]


def _account(session: Session, name: str, span: Span) -> Billed:
    """Notes what the client's own totals will hold for this call."""
    assert span.usage
    so_far = billed(session, name)
    session.accounted[name].add(span.usage)
    so_far.model = span.subject
    cost = inf if span.cost is None else span.cost
    so_far.cost += cost
    so_far.recent = so_far.recent or Usage()
    so_far.recent.add(span.usage)
    so_far.recent_cost += cost
    return so_far


def new_span(session: Session, call: ModelCall, key: str, model: str, usage: Usage, attributes: Attributes) -> Span:
    return Span(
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
    )


def emit(fold: Fold, span: Span, agent: str, is_history: bool = False) -> None:
    """Prices the span, and adds it to the totals of those above it."""
    set_cost(span, fold.rules.price(span))
    for open_span in fold.open_ancestors(agent, span.parent):
        open_span.add_model_span(span)
    fold.emit(span, agent, is_history)

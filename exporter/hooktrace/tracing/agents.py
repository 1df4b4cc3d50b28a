"""`agent` spans, and the search for the tool call that started each."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import endings, runs
from hooktrace.tracing.observations import AgentLinked, AgentStarted, Stopped
from hooktrace.tracing.spans import SECOND, Outcome
from hooktrace.tracing.state import AgentLink, Fold, Run, Session, ToolCall

AGENT_TOOLS = ("Agent", "Task")
STOP_GRACE = 2 * SECOND
MAX_PAST_AGENTS = 32
MAX_LINKS = 1024


def started(fold: Fold, seen: AgentStarted) -> None:
    session = fold.session
    run = runs.working_run(fold, seen)
    run.type = seen.type or run.type
    if seen.hook and not run.in_hook and not run.done:
        run.in_hook = True
        call = session.conversation(run.agent).call
        run.start = min(seen.at, call.start) if call else run.start if run.model_calls else seen.at


def linked(fold: Fold, seen: AgentLinked) -> None:
    session = fold.session
    link = session.links.get(seen.child)
    if not link:
        if seen.child in session.past_agents:
            return
        link = session.links[seen.child] = AgentLink("", "", False)
        if len(session.links) > MAX_LINKS:
            del session.links[next(iter(session.links))]
    if seen.call_id and not link.call_id:
        link.call_id = seen.call_id
        link.trace = session.root[0] if session.finished.get(seen.call_id) else ""
    link.type, link.background = link.type or seen.type, link.background or seen.background
    if (run := session.agents.get(seen.child)) and link.type and not run.type:
        _name_late(fold, run, link.type)


def _name_late(fold: Fold, run: Run, agent_type: str) -> None:
    """An old transcript gives a subagent's type only with its result. Its work is then not yet written out."""
    run.type = agent_type
    if call := fold.session.conversation(run.agent).call:
        call.agent_type = agent_type
    inside = {run.id}
    # Backwards, because a wait is emitted before its tool call.
    for span in reversed(fold.spans):
        if span.parent in inside and span.kind != "agent":
            span.agent = agent_type
            inside.add(span.id)


def stopped(fold: Fold, seen: Stopped) -> None:
    endings.stopped(fold, seen)
    # No row confirms a subagent's stop, and the turn that waits for it should not close first.
    if seen.agent and (run := fold.session.agents.get(seen.agent)) and run.end:
        run.due = fold.session.remind(seen.at + STOP_GRACE)


def _unclaimed_calls(session: Session, run: Run) -> list[ToolCall]:
    claimed = {link.call_id for link in session.links.values()}
    return [
        call
        for call in session.tools.values()
        if call.name in AGENT_TOOLS and call.id not in claimed and call.agent != run.agent and call.start <= run.start
    ]


def expire(fold: Fold, run: Run) -> None:
    session = fold.session
    link = session.links.get(run.agent)
    # On older clients only the call's result names its agent, and that comes after the agent's stop.
    if not (link and link.call_id) and run.due < run.end + 60 * SECOND and _unclaimed_calls(session, run):
        run.due = session.remind(run.due + SECOND)
    else:
        finish(fold, run, run.end, "ok")


def finish(fold: Fold, run: Run, at: int, if_cut_short: Outcome) -> None:
    session = fold.session
    link = session.links.get(run.agent) or AgentLink("", "", False)
    if not link.call_id and (calls := _unclaimed_calls(session, run)):
        link.call_id = max(calls, key=lambda call: call.start).id
    call = session.tools.get(link.call_id)
    trace_of_call = call.trace if call and call.name else link.trace
    if link.background:
        run.attributes[attr.BACKGROUND] = True
    endings.finish(fold, run, at, if_cut_short)
    # Totals find their turn through `run.parent`, so only the finished span points to the call.
    if trace_of_call == run.trace:
        fold.spans[-1].parent = session.span_id(link.call_id)
    del session.agents[run.agent]
    session.links.pop(run.agent, None)
    session.past_agents.pop(run.agent, None)
    session.past_agents[run.agent] = Run(
        trace=run.trace,
        id=run.id,
        parent=run.parent,
        start=run.start,
        end=run.end,
        done=True,
        agent=run.agent,
        type=run.type,
    )
    if len(session.past_agents) > MAX_PAST_AGENTS:
        del session.past_agents[next(iter(session.past_agents))]

"""`hooktrace answer`."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from hooktrace.answering import display, folder, requests, require_enabled
from hooktrace.answering.decisions import Answer, questions_in
from hooktrace.answering.requests import Request
from hooktrace.cli import choices, options, owner
from hooktrace.cli.terminal import print_json, print_lines, say
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.store import database, sessions
from hooktrace.store.database import Database

EXAMPLE = 'hooktrace answer 3f2a --deny --reason "Use the staging database."'
DONE = {"allow": "Allowed", "deny": "Denied", "answer": "Answered"}
# The same decision again, this soon after the last and for a request this new, is taken for a repeat.
REPEAT_SECONDS, NEW_SECONDS = folder.IN_PASSING_SECONDS, 5


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="the start of its id; alone, shows what it waits for")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--allow", action="store_true", help="allow the call, this once")
    which.add_argument("--deny", action="store_true", help="deny it")
    which.add_argument("--choice", action="append", default=[], metavar="[N=]LABEL", help="choose this, in question N")
    parser.add_argument("--other", action="append", default=[], metavar="[N=]TEXT", help="answer in your own words")
    parser.add_argument("--reason", default="", metavar="TEXT", help="with --deny: tell the model why")
    parser.add_argument("--request", metavar="ID", help="answer this request and no other")
    options.add_text(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    home = Home.from_environment()
    if arguments.reason and not arguments.deny:
        raise HooktraceError("--reason goes with --deny.")
    if arguments.other and (arguments.allow or arguments.deny):
        raise HooktraceError("--other answers a question, and does not go with --allow or --deny.")
    require_enabled(home)
    # Read first: a request that comes up while this command starts cannot be the one that was meant.
    pending = requests.pending(home)
    with closing(database.connect_to_read(home)) as db:
        owner.require_outside_sessions(home, db)
        session_id = _session(db, arguments.session, pending)
    pending = [request for request in pending if request.session_id == session_id]
    if not (arguments.allow or arguments.deny or arguments.choice or arguments.other):
        _show(home, session_id, pending, arguments)
        return
    request = _meant(home, session_id, pending, arguments)
    answer = _answer(home, request, arguments)
    requests.send(home, request, answer)
    folder.draft(home, session_id, answer.decision.encode()).rename(home.answers / f"{session_id}.answered")
    folder.remove(home.answers / f"{session_id}.shown")
    if arguments.json:
        print_json({"session_id": session_id, "request": request.id, "tool": request.tool, "decision": answer.decision})
    else:
        say(f"{DONE[answer.decision]} {request.tool} (request {request.id}) in session {session_id[:8]}.")


def _session(db: Database, prefix: str, pending: list[Request]) -> str:
    """A session that waits can be answered before the daemon has stored it, or with no daemon."""
    start = prefix.replace("-", "")
    waiting = {one.session_id for one in pending if start and one.session_id.replace("-", "").startswith(start)}
    if len(waiting) > 1:
        raise HooktraceError(f"More than one session's id starts with {prefix!r}. Give more of it.")
    return waiting.pop() if waiting else sessions.find(db, prefix or "?").id


def _meant(home: Home, session_id: str, pending: list[Request], arguments: Namespace) -> Request:
    """The request that is named, or else the one that was last shown, or else the only one."""
    again = f"`hooktrace answer {session_id[:8]}` shows what it waits for now."
    shown = home.answers / f"{session_id}.shown"
    request_id = arguments.request
    if request_id is None and shown.exists():
        request_id = shown.read_text()
    if request_id is not None:
        if request := next((one for one in pending if one.id == request_id), None):
            return request
        raise HooktraceError(f"{requests.TOO_LATE} {again}")
    if not pending:
        raise HooktraceError(f"Session {session_id[:8]} waits for nothing that can be answered here. Nothing was done.")
    if len(pending) > 1:
        raise HooktraceError(f"This session has {len(pending)} requests. Name one with --request. {again}")
    if _is_repeat(home, pending[0], arguments):
        raise HooktraceError(f"The last request was already answered, and this one is new. Nothing was done. {again}")
    return pending[0]


def _is_repeat(home: Home, request: Request, arguments: Namespace) -> bool:
    decision = "allow" if arguments.allow else "deny" if arguments.deny else "answer"
    last, now = home.answers / f"{request.session_id}.answered", time.time()
    with suppress(FileNotFoundError):
        is_soon = now - last.stat().st_mtime < REPEAT_SECONDS and now - request.since / 1e9 < NEW_SECONDS
        return is_soon and last.read_text() == decision
    return False


def _answer(home: Home, request: Request, arguments: Namespace) -> Answer:
    if arguments.allow:
        return Answer("allow")
    if arguments.deny:
        return Answer("deny", choices.mended(arguments.reason))
    questions = questions_in(request.tool, requests.input_of(home, request))
    others = list(map(choices.mended, arguments.other))
    return Answer("answer", replies=choices.replies(questions, arguments.choice, others))


def _show(home: Home, session_id: str, pending: list[Request], arguments: Namespace) -> None:
    shown = home.answers / f"{session_id}.shown"
    if len(pending) == 1:
        folder.draft(home, session_id, pending[0].id.encode()).rename(shown)
    else:
        folder.remove(shown)
    has_text = options.shows_text(arguments)
    if arguments.json:
        print_json(
            [
                {"session_id": session_id, "request": one.id, "tool": one.tool}
                | ({"input": dict(display.fields(requests.input_of(home, one)))} if has_text else {})
                for one in pending
            ]
        )
        return
    if not pending:
        say(f"Session {session_id[:8]} waits for nothing that can be answered here.")
    for request in pending:
        say((request.tool, "bold"), f" (request {request.id})")
        lines = _input_lines(home, request) if has_text else ["--text shows its input."]
        print_lines([f"  {line.expandtabs(4)}"] for text in lines for line in text.split("\n"))


def _input_lines(home: Home, request: Request) -> list[str]:
    tool_input, lines = requests.input_of(home, request), []
    for number, question in enumerate(display.questions(request.tool, tool_input), 1):
        lines.append(f"{number}. {question.question}{' (one or more)' * question.multi_select}")
        lines += [
            f"   {': '.join(filter(None, (one.label, one.description, one.preview)))}" for one in question.options
        ]
    return lines or [f"{name}: {value}".replace("\n", "\n  ") for name, value in display.fields(tool_input)]

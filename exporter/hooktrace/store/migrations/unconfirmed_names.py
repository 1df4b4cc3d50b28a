"""0.1.0 stored strings that the model or the user wrote as names. This takes out those that the store itself shows up.

It is the first step, and works on format 1's plain lists and dicts. What cannot be read stays as it is.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, msgpack

from hooktrace.claude import known, names
from hooktrace.privacy import projects
from hooktrace.store import series
from hooktrace.store.database import Database
from hooktrace.store.migrations.format_2 import UNREADABLE
from hooktrace.tracing.agents import TEAMMATE
from hooktrace.tracing.tools import UNKNOWN_TOOL

KIND, SUBJECT, END, ORIGIN, AGENT, ATTRIBUTES, EVENTS = 0, 1, 6, 8, 9, 10, 11
AGENT_ID, SERVER, SKILL = "gen_ai.agent.id", "hooktrace.mcp.server", "hooktrace.skill.name"
COMMAND = b"hooktrace.event.command_name"
MCP_TOOL = re.compile(r"mcp__[\w-]+__[\w-]+")
EVENT_MODELS = ("hooktrace.event.from_model", "hooktrace.event.to_model")


class _Glance(Struct, array_like=True, gc=False):
    """Enough of a span to tell whether its session needs cleaning."""

    kind: str
    subject: str
    trace: Raw
    id: Raw
    parent: Raw
    start: Raw
    end: Raw
    outcome: str
    origin: Raw
    agent: Raw
    attributes: Raw
    events: Raw


@dataclass
class _Found:
    tools: set[str] = field(default_factory=lambda: {"", *known.TOOLS})
    """Those that some call has shown to exist."""
    models: set[str] = field(default_factory=set)
    """Those that have answered."""
    teammates: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    sessions: set[int] = field(default_factory=set)
    """Those with a span to clean."""


def remove_unconfirmed_names(db: Database) -> None:
    found, old_projects = _survey(db), set()
    query = "SELECT key, id, project, model, transcript FROM sessions JOIN states ON session = key"
    for key, session_id, project, model, transcript in db.execute(query).fetchall():
        cleaner = _Cleaner(found, found.teammates[key], _project(project, transcript))
        if key in found.sessions or cleaner.project != project:
            _clean_spans(db, key, cleaner)
        if cleaner.teammates:
            db.execute("DELETE FROM feed WHERE session_id = ?", (session_id,))
        if cleaner.project != project:
            old_projects.add(project)
        query = "UPDATE sessions SET project = ?, model = ?, activity = iif(?, NULL, activity) WHERE key = ?"
        db.execute(query, (cleaner.project, cleaner.model(model), cleaner.clean_state(db, key), key))
    old_projects -= {project for (project,) in db.execute("SELECT project FROM sessions")}
    db.execute("INSERT INTO meta VALUES ('unconfirmed', ?)", (msgpack.encode(_labels(db, found, old_projects)),))


def end_series_of_unconfirmed_names(db: Database) -> None:
    """Once the series have their labels by name."""
    for (blob,) in db.execute("DELETE FROM meta WHERE name = 'unconfirmed' RETURNING value").fetchall():
        for label, value in msgpack.decode(blob):
            series.forget_label_value(db, label, value)


def _survey(db: Database) -> _Found:
    found, decode = _Found(), msgpack.Decoder(_Glance).decode
    doubtful: set[tuple[int, str]] = set()
    with_team: set[int] = set()
    agents: set[tuple[int, str, str]] = set()
    for session, body in db.execute("SELECT session, CAST(body AS BLOB) FROM spans"):
        try:
            span = decode(body)
            if span.kind == "model":
                found.models.add(name := names.model_name(span.subject))
                if name != span.subject:
                    found.sessions.add(session)
            elif span.kind == "tool":
                if span.subject == "TeamCreate":
                    with_team.add(session)
                elif span.subject not in found.tools:
                    doubtful.add((session, span.subject))
                    if _has_run(span):
                        found.tools.add(span.subject)
            elif span.kind == "agent":
                agents.add((session, span.subject, msgpack.decode(span.attributes).get(AGENT_ID, "")))
            elif b"_model" in bytes(span.events) or SKILL.encode() in bytes(span.attributes):
                found.sessions.add(session)
        except UNREADABLE:
            continue
    for session, agent_type, agent in agents:
        if names.agent_id(agent) != agent or (session in with_team and agent_type not in known.AGENT_TYPES):
            found.teammates[session].add(agent_type)
    found.sessions |= {*found.teammates, *(session for session, tool in doubtful if tool not in found.tools)}
    return found


def _has_run(call: _Glance) -> bool:
    has_failed = call.outcome == "error" and b"invalid_call" not in bytes(call.attributes)
    return call.outcome == "ok" or bool((has_failed or call.outcome == "denied") and MCP_TOOL.fullmatch(call.subject))


def _project(name: str, transcript: str) -> str:
    """The client names a transcript's folder after the working folder, with a dash for all but letters and digits."""
    if "\\" in name:
        return projects.project_at(Path(name.replace("\\", "/"))).name
    dashed = re.compile(r"[^A-Za-z0-9]")
    parents = Path(transcript).parent.name.removesuffix(dashed.sub("-", name)).replace("-", "/")
    home = transcript.partition("/.claude/projects/")[0]
    began_at_home = Path(transcript).parent.name == dashed.sub("-", home)
    return projects.HOME if name and (began_at_home or projects.is_home(Path("/", parents, name))) else name


@dataclass
class _Cleaner:
    found: _Found
    teammates: set[str]
    project: str

    def model(self, name: str) -> str:
        return cleaned if (cleaned := names.model_name(name)) in self.found.models else names.requested_model(name)

    def agent_type(self, name: str) -> str:
        return TEAMMATE if name in self.teammates else name

    def clean_span(self, span: list[Any]) -> None:
        kind, attributes = span[KIND], span[ATTRIBUTES]
        span[ORIGIN][0], span[AGENT] = self.project, self.agent_type(span[AGENT])
        if kind == "model":
            span[SUBJECT] = names.model_name(span[SUBJECT])
        elif kind == "agent":
            span[SUBJECT], attributes[AGENT_ID] = span[AGENT], names.agent_id(attributes[AGENT_ID])
        elif kind in ("tool", "wait") and span[SUBJECT] not in self.found.tools:
            span[SUBJECT] = UNKNOWN_TOOL
            attributes.pop(SERVER, None)
        self._clean_events(span[EVENTS] or [])

    def _clean_events(self, events: list[Any]) -> None:
        for _, _, attributes, *_ in events:
            attributes |= {key: self.model(attributes[key]) or "other" for key in EVENT_MODELS if key in attributes}
            if AGENT_ID in attributes:
                attributes[AGENT_ID] = names.agent_id(attributes[AGENT_ID])

    def clean_state(self, db: Database, key: int) -> bool:
        """Whether the name of a running call has changed."""
        with suppress(*UNREADABLE):
            (blob,) = db.execute("SELECT CAST(state AS BLOB) FROM states WHERE session = ?", (key,)).fetchone()
            state = msgpack.decode(blob)
            has_renamed = self._clean_calls(state)
            self._clean_rest(state)
            if (cleaned := msgpack.encode(state)) != blob:
                db.execute("UPDATE states SET state = ? WHERE session = ?", (cleaned, key))
            return has_renamed
        return False

    def _clean_calls(self, state: dict[str, Any]) -> bool:
        calls = state.get("tools", {}).values()
        unknown = [call for call in calls if not (call["in_hook"] or call["name"] in self.found.tools)]
        for call in unknown:
            call["name"] = UNKNOWN_TOOL
        for call in calls:
            if not call.get("end") or "outcome" in call:
                call.pop("skill", None)
        return bool(unknown)

    def _clean_rest(self, state: dict[str, Any]) -> None:
        if "origin" in state:
            state["origin"][0] = self.project
        state["model"] = self.model(state.get("model", ""))
        if state.get("command"):
            state["command"][2] = ""
        for totals in ("accounted", "reported"):
            state[totals] = {names.model_name(model): usage for model, usage in state.get(totals, {}).items()}
        for conversation in state.get("lanes", {}).values():
            if call := conversation.get("call"):
                call["response"]["model"] = names.model_name(call["response"]["model"])
        for open_span in filter(None, map(state.get, ("process", "turn"))):
            self._clean_events(open_span.get("events", []))
        if self.teammates:
            # Both only spare the fold a second span for work that it has seen, which the store refuses anyway.
            state["past_agents"] = {}
            state["finished"] = {key: one for key, one in state.get("finished", {}).items() if "agent/" not in key}


def _clean_spans(db: Database, session: int, cleaner: _Cleaner) -> None:
    bodies = dict(db.execute("SELECT key, CAST(body AS BLOB) FROM spans WHERE session = ?", (session,)))
    (state,) = db.execute("SELECT CAST(state AS BLOB) FROM states WHERE session = ?", (session,)).fetchone()
    live_since = math.inf
    with suppress(*UNREADABLE):
        live_since = msgpack.decode(state)["live_since"]
    with_commands = [blob for blob in (state, *bodies.values()) if COMMAND in blob]
    for key, body in bodies.items():
        with suppress(*UNREADABLE):
            cleaner.clean_span(span := msgpack.decode(body))
            # While hooks ran, a real command left an event with its name.
            if span[KIND] == "turn" and span[END] >= live_since and (name := span[ATTRIBUTES].get(SKILL)):
                noted = COMMAND + msgpack.encode(name)
                if not any(noted in blob for blob in with_commands):
                    del span[ATTRIBUTES][SKILL]
            if (cleaned := msgpack.encode(span)) != body:
                db.execute("UPDATE spans SET body = ? WHERE key = ?", (cleaned, key))
    for (agent,) in db.execute("SELECT agent FROM cursors WHERE session = ?", (session,)).fetchall():
        query = "UPDATE OR REPLACE cursors SET agent = ? WHERE session = ? AND agent = ?"
        db.execute(query, (names.agent_id(agent), session, agent))


def _labels(db: Database, found: _Found, old_projects: set[str]) -> list[tuple[str, str]]:
    servers = {tool.split("__")[1] for tool in found.tools if tool.startswith("mcp__")}
    teammates = set().union(*found.teammates.values())
    models = {*found.models, "unknown"}
    is_doubtful: dict[str, Callable[[str], bool]] = {
        "tool": lambda tool: tool not in found.tools,
        "server": lambda server: re.sub(r"[^A-Za-z0-9_-]", "_", server) not in servers,
        "model": lambda model: model not in models and names.requested_model(model) != model,
        "agent": teammates.__contains__,
        "project": old_projects.__contains__,
    }
    values = db.execute("SELECT label, value FROM label_values")
    return [(label, value) for label, value in values if label in is_doubtful and is_doubtful[label](value)]

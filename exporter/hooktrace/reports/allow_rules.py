"""The permission rules that would have spared the approvals of a finding. They are text, read from the transcripts."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlsplit

from hooktrace.claude import shell
from hooktrace.claude.entries import Entry
from hooktrace.claude.families import GLUE, SUBCOMMANDS
from hooktrace.claude.inputs import SHELL_TOOLS
from hooktrace.reports import traces
from hooktrace.reports.scope import Scope
from hooktrace.reports.waste import REPEATED
from hooktrace.store import sessions
from hooktrace.store.sums import SLOT
from hooktrace.text import calls, labels
from hooktrace.text.sources import Sources
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.call_facts import EDIT_TOOLS

# Reading is bounded by these: the latest sessions with such approvals, and the latest questions in each.
SESSIONS_READ, CALLS_READ, RULES_GIVEN, LONGEST_RULE = 20, 50, 5, 200
# With any arguments, these still do only what their name says. Any other command gets a rule for itself alone.
_CHECKS = ("build", "check", "clippy", "commit", "fmt", "format", "lint", "test", "typecheck", "vet")
WITH_ANY_ARGUMENTS = frozenset(
    {"biome", "black", "eslint", "git add", "jest", "mypy", "prettier", "pytest", "rspec", "ruff", "tsc", "vitest"}
    | {family for families in SUBCOMMANDS.values() for word, family in families.items() if word in _CHECKS}
)
# The client allows these without asking.
HARMLESS = frozenset({*GLUE, "cat", "grep", "head", "ls", "tail", "wc", "git diff", "git log", "git status"}) - {
    "source"
}
REDIRECTION = re.compile(r"\s+\d?>(?:&\d|\s*/dev/null)")


def find(sources: Sources, scope: Scope, tool: str) -> list[str]:
    """Those that would have covered several approved calls, and no call that the user refused."""
    approved: Counter[str] = Counter()
    refused: set[str] = set()
    for call, was_approved in _asked(sources, scope, tool):
        (approved if was_approved else refused).update(set(rules_for(call)))
    return [rule for rule, count in approved.most_common() if count >= REPEATED and rule not in refused][:RULES_GIVEN]


def _asked(sources: Sources, scope: Scope, tool: str) -> Iterator[tuple[Entry, bool]]:
    query = f"""SELECT id FROM sessions WHERE key IN (
        SELECT session FROM incidents WHERE kind = 'approvals' AND name = :tool AND {scope.condition}
    ) ORDER BY end DESC LIMIT {SESSIONS_READ}"""
    for (session_id,) in sources.db.execute(query, scope.parameters(tool=tool)).fetchall():
        summary = sessions.find(sources.db, session_id)
        spans = [node.span for node in traces.tree(sources.db, summary, time.time_ns())]
        source, placed = sources.of(summary), labels.place(spans)
        waits = {span.parent: span for span in spans if span.attributes.get(attr.WAIT_REASON) == "permission"}
        asked = [
            span
            for span in spans
            if span.id in waits and span.subject == tool and scope.first <= span.end // SLOT <= scope.last
        ]
        for span in asked[-CALLS_READ:]:
            if call := calls.find(source, placed[span.id].call_id, span.start, placed[span.id].agent):
                yield call, waits[span.id].outcome == "ok"


def rules_for(call: Entry) -> Iterator[str]:
    given = call.input
    if call.name in SHELL_TOOLS:
        yield from (f"{call.name}({pattern})" for pattern in _patterns(str(given.get("command", ""))))
    elif call.name == "WebFetch":
        if host := re.fullmatch(r"[\w.-]+(?=:|$)", urlsplit(str(given.get("url", "")).replace("[", "")).netloc):
            yield f"WebFetch(domain:{host[0]})"
    elif call.name in (*EDIT_TOOLS, "Read"):
        # One rule covers every tool that edits. An absolute path starts with two slashes there.
        folder = str(given.get("file_path", "")).rpartition("/")[0]
        if folder.startswith("/") and "*" not in folder:
            yield f"{'Read' if call.name == 'Read' else 'Edit'}(/{folder}/**)"
    elif call.name == "Skill":
        yield f"Skill({given.get('skill', '')})"
    else:
        yield call.name


def _patterns(command: str) -> Iterator[str]:
    """The client checks each command of a list or pipeline by itself."""
    for family, text in shell.commands(command):
        whole = REDIRECTION.sub("", text).strip()
        words = whole.split()
        starts = (" ".join(words[:count]) for count in range(1, min(len(words), 6) + 1))
        if family in WITH_ANY_ARGUMENTS and (start := next((one for one in starts if shell.family(one) == family), "")):
            yield f"{start} *"
        elif family not in HARMLESS and len(whole) <= LONGEST_RULE and not re.search(r"[\n*]", whole):
            yield whole

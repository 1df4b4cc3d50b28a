"""Adds text to a report's findings: the titles of their sessions, and the rules to add."""

from hooktrace.reports import allow_rules
from hooktrace.reports.scope import Scope
from hooktrace.reports.waste import Waste
from hooktrace.text import titles
from hooktrace.text.sources import Sources


def add(sources: Sources, scope: Scope, findings: list[Waste]) -> None:
    examples = [example for waste in findings for example in waste.sessions]
    named = titles.of_sessions(sources, {example.session_id for example in examples})
    for example in examples:
        example.title = named.get(example.session_id, "")
    for waste in findings:
        if waste.kind == "approvals":
            waste.rules = allow_rules.find(sources, scope, waste.name)

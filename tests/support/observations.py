"""Feeds a script straight to the fold, with no spool, file or store."""

from hooktrace.claude import catalogue
from hooktrace.claude.hooks import Hook
from hooktrace.claude.payloads import PAYLOAD
from hooktrace.claude.rows import ROW
from hooktrace.claude.transcript import MEANINGS
from hooktrace.config import Capture, Exclude
from hooktrace.privacy.rules import Privacy
from hooktrace.tracing.observations import Client
from tests.support.golden import FIXTURES

CLIENT = Client(0)


def observe(script):
    privacy, found = Privacy(Capture(), Exclude()), []
    for step in script:
        if not step.file:
            found += catalogue.observe(Hook(step.at, PAYLOAD.decode(step.line(FIXTURES)), CLIENT), privacy)
        elif (row := ROW.decode(step.line(FIXTURES))).type in MEANINGS:
            agent = step.file.partition("/agent-")[2].removesuffix(".jsonl")
            found += MEANINGS[row.type](row, step.at, agent, privacy)
    return found

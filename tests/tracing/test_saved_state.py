"""A session that 0.1.0 saved in mid-turn goes on as if this version had traced all of it."""

import json

import msgspec
import pytest

from hooktrace.demo.script import load_recording
from hooktrace.store.migrations import saved_state
from hooktrace.tracing.fold import apply
from hooktrace.tracing.observations import Located, Project, TimePassed, TranscriptEnded
from hooktrace.tracing.state import Fold, Rules, Session
from tests.support.golden import FIXTURES
from tests.support.observations import observe

SAVED = [json.loads(line) for line in (FIXTURES / "stores/1-states.jsonl").read_text().splitlines()]


def fold_through(session, observations):
    fold = Fold(session, Rules())
    for observation in observations:
        apply(fold, observation)
    return fold


def phases(session):
    runs = (session.turn, session.previous_turn, *session.agents.values(), *session.past_agents.values())
    return {run.id: run.phase for run in runs if run}


def ending(session, script):
    spans = fold_through(session, [*observe(script), TranscriptEnded(script[-1].at, "", False)]).spans
    return {span.id: (span.kind, span.outcome, span.start, span.end, span.usage) for span in spans}


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: f"{saved['recording']}-{saved['steps']}")
def test_converted_state_has_the_same_phases_and_ends_the_same(saved):
    script = load_recording(FIXTURES / "sessions" / saved["recording"])
    before, after = script[: saved["steps"]], script[saved["steps"] :]
    converted = msgspec.convert(saved_state.from_format_1(saved["state"]), Session)
    located = [Located(before[0].at, "", False, Project("shop"), "", "")] * converted.has_transcript
    own = fold_through(Session(converted.id), [*located, *observe(before), TimePassed(before[-1].at, "", False)])

    assert phases(converted) == phases(own.session)
    assert ending(converted, after) == ending(own.session, after) != {}

"""However observations are dropped, repeated or reordered, the traces are whole."""

from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from hooktrace.demo.invention import Plan, invent_session
from hooktrace.demo.script import load_recording
from hooktrace.tracing import observations as seen
from hooktrace.tracing.fold import apply
from hooktrace.tracing.increments import increments, phase_seconds
from hooktrace.tracing.spans import SECOND
from hooktrace.tracing.state import Fold, Rules, Session
from hooktrace.tracing.timeline import PRECEDENCE, Timeline
from tests.support.golden import FIXTURES
from tests.support.observations import CLIENT, observe

START = 1_800_000_000 * SECOND
SOURCES = [*sorted(FIXTURES.glob("sessions/*/*")), *range(8)]


@cache
def observations_of(source):
    if isinstance(source, int):
        trouble = ((START + 20 * SECOND, START + 30 * SECOND, 429),)
        script = invent_session(Random(source), START, Plan(turns=3, failures=trouble))
    else:
        script = load_recording(source)
    return observe(script)


def mangle(observations, random):
    drop, repeat, swap, interject = (random.choice((0, 0.05, 0.4)) for _ in range(4))
    result = []
    for one in observations:
        result += [one] * (random.random() >= drop)
        if result and random.random() < repeat:
            result.append(random.choice((result[-1], random.choice(result))))
        if random.random() < interject / 4:
            at = one.at + random.choice((0, SECOND, 500 * SECOND))
            result.append(random.choice((seen.TimePassed, seen.Flushed, seen.Copied))(at, "", False))
            result += [seen.ClientGone(at, "", False, CLIENT)] * (random.random() < 0.2)
    reach = random.choice((2, 10, len(result)))
    for index in range(len(result)):
        if random.random() < swap:
            other = min(len(result) - 1, index + random.randint(1, reach))
            result[index], result[other] = result[other], result[index]
    return result


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: str(source)[-28:])
def test_any_disorder_gives_whole_traces(source):
    for seed in range(60):
        random = Random(seed)
        fold = Fold(Session("s"), Rules(trace_spans=random.choice((4, 2500))))
        as_emitted = []
        for observation in mangle(observations_of(source), random):
            apply(fold, observation)
            as_emitted += map(msgpack.encode, fold.spans[len(as_emitted) :])
            if random.random() < 0.05:
                fold.session = msgpack.decode(msgpack.encode(fold.session), type=Session)
        apply(fold, seen.TranscriptEnded(fold.session.last, "", False))
        assert not fold.session.is_open, seed
        assert as_emitted == [msgpack.encode(span) for span in fold.spans[: len(as_emitted)]], seed

        assert len({span.id for span in fold.spans}) == len(fold.spans), seed
        places = {(span.trace, span.id) for span in fold.spans}
        roots = sorted(span.trace for span in fold.spans if not span.parent)
        assert roots == sorted({span.trace for span in fold.spans}), seed
        parents = {span.id: span.parent for span in fold.spans}
        for span in fold.spans:
            assert not span.parent or (span.trace, span.parent) in places, (seed, span)
            assert span.start <= span.end, (seed, span)
            assert all(count.value >= 0 for count in increments(span)), (seed, span)
            assert span.kind != "turn" or sum(phase_seconds(span).values()) == pytest.approx(span.seconds), seed
            ancestor = span.id
            for _ in fold.spans:
                ancestor = parents.get(ancestor, 0)
                if not ancestor:
                    break
            assert not ancestor, (seed, span)


intervals = st.tuples(st.integers(0, 40), st.integers(0, 40), st.integers(0, len(PRECEDENCE) - 1))


@settings(max_examples=300)
@given(st.lists(intervals, max_size=8), st.integers(5, 35))
def test_timeline_equals_counting_each_instant(spans, halfway):
    timeline, expected = Timeline(list(spans)), {}
    timeline.settle(5, halfway)
    timeline.settle(5, 35)
    for instant in range(5, 35):
        phases = [phase for start, end, phase in spans if start <= instant < end]
        name = PRECEDENCE[min(phases)] if phases else "other"
        expected[name] = expected.get(name, 0) + 1
    assert timeline.totals == expected

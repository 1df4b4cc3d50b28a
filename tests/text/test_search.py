"""Sessions are found by words."""

import json

import pytest

from hooktrace.demo.script import Step
from hooktrace.tracing.spans import HOUR
from tests.support.author import Author
from tests.text.work import Reading, append, call, debugging, delegate, found, imported, matches, say, transcript


@pytest.fixture
def history(pipeline):
    wanted, other = delegate(debugging()), say(Author().prompt("Tidy the checkout page"), "Yes.")
    wanted.response(model="claude-haiku-4-5")
    wanted[-1].record["gitBranch"] = "fix/Early-Bird"
    say(wanted.wait(5).prompt('Die Größe: ÉCOLE "quoted" a\\b 東京'), "Ja.")
    one = imported(pipeline(), wanted, other)
    append(transcript(one, wanted), type="custom-title", customTitle="Penguin work")
    return one, wanted


def test_all_words_must_be_there_in_any_order_and_case(history):
    one, wanted = history
    digits = wanted.session.replace("-", "")
    queries = ("FLAKY checkout", "penguin PYTEST", "cart.py", "walrus", "early-bird haiku", "shop flaky")
    for query in (*queries, "école GRÖSSE", '"quoted" a\\b', "東京", digits[4:20], wanted.session.upper()):
        assert found(one, query) == [wanted.session], query
    assert len(found(one, "checkout")) == 2
    assert found(one, "flaky tidy") == found(one, "timestamp", True) == found(one, ".*", True) == []


def test_replies_and_results_are_searched_only_on_request(history):
    one, wanted = history
    for word in ("giraffe", "zebra", "okapi"):
        assert (found(one, word), found(one, word, True)) == ([], [wanted.session])


@pytest.mark.parametrize(
    ("query", "place", "context", "kind"),
    [
        ("flaky", "prompt", "Why is the checkout flaky?", "turn"),
        ("école", "prompt", "ÉCOLE", "turn"),
        ("test_cart", "Bash", "pytest -x tests/test_cart.py", "tool"),
        ("walrus", "Bash", "grep -r walrus", "tool"),
        ("zebra", "error", "AssertionError: zebra", "tool"),
        ("giraffe", "reply", "The giraffe fixture", "model"),
    ],
)
def test_hit_has_its_context_and_its_span(history, query, place, context, kind):
    one, wanted = history
    ((_, hit),) = matches(one, query, True)
    read = Reading(one, wanted)
    number = [f"{span.id:016x}" for span in read.spans if span.kind == kind].index(hit.span_id)
    assert hit.place == place
    assert context in hit.context
    assert context in "\n".join(read.sections(kind, number).values())


def test_limit_takes_the_latest(pipeline):
    authors = [debugging(start=Author().now - number * HOUR) for number in range(12)]
    one = imported(pipeline(), *authors)
    assert [match.summary.id for match in matches(one, "flaky", limit=3)] == [one.session for one in authors[:3]]


def test_fork_is_not_found_by_its_parents_rows(pipeline):
    parent = debugging()
    fork = Author(parent.now + HOUR)
    for step in parent:
        if step.file:
            row = json.loads(json.dumps(step.record)) | {"sessionId": fork.session}
            fork.append(Step(step.at, row, f"{fork.file}.jsonl"))
    call(fork.prompt("Try another way"), command="ls")
    one = imported(imported(pipeline(), parent), fork)
    assert found(one, "flaky") == [parent.session]
    assert Reading(one, fork).title == "Try another way"


def test_word_is_found_as_it_was_written_whatever_its_letters(pipeline):
    words = ("5\u00b5s", "\ufb01nd", "\u1fb3\u03b4\u03c9", "İstanbul", "ΟΔΟΣ", "cafe\u0301")
    author = debugging(" ".join(words))
    one = imported(pipeline(), author)
    assert [word for word in words if not found(one, word)] == []

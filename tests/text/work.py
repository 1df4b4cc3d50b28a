"""Sessions with text in them, and the text that is read back."""

import json
import uuid

from hooktrace.reports import traces
from hooktrace.store import sessions
from hooktrace.text import details, labels, search, titles
from hooktrace.text.sources import Sources
from tests.support.author import Author, use


def call(author, name="Bash", result="fine", is_error=False, agent="", details=None, id=None, **arguments):
    id = id or f"toolu_{uuid.uuid4().hex}"
    author.response(use(id, name, **arguments), agent=agent)
    return author.result(id, result, agent, is_error, **({"toolUseResult": details} if details else {}))


def say(author, text, agent=""):
    return author.response({"type": "text", "text": text}, agent=agent, stop="end_turn")


def debugging(prompt="Why is the checkout flaky?", **options):
    author = Author(**options).prompt(prompt)
    call(author, "Read", "def pay(): ...", file_path=f"{author.cwd}/src/cart.py")
    call(author, result="Exit code 1\nAssertionError: zebra", is_error=True, command="pytest -x tests/test_cart.py")
    return say(author, "The giraffe fixture is shared.")


def delegate(author, agent="a0123456789abcdef", command="grep -r walrus"):
    id = f"toolu_{uuid.uuid4().hex}"
    author.response(use(id, "Agent", description="Look around", prompt="Find the okapi."))
    author.row("user", agent, message={"content": "Find the okapi."})
    say(call(author, agent=agent, command=command), "Found it.", agent)
    return author.result(id, "Found it.", toolUseResult={"agentId": agent})


def append(file, **row):
    with file.open("a") as opened:
        opened.write(json.dumps(row, separators=(",", ":")) + "\n")


class Reading:
    """Of one session in a pipeline, as it is now."""

    def __init__(self, pipeline, author):
        self.summary = sessions.find(pipeline.db, author.session)
        self.source = Sources(pipeline.home, pipeline.db, pipeline.config).of(self.summary)
        self.spans = [node.span for node in traces.tree(pipeline.db, self.summary, pipeline.now)]
        self.placed = labels.place(self.spans)

    @property
    def title(self):
        return titles.title(self.source)

    @property
    def labels(self):
        read = labels.Labels(self.source, self.placed)
        return [" ! ".join(filter(None, label)) for span in self.spans if any(label := read.of(span))]

    def sections(self, kind, number=0):
        span = [span for span in self.spans if span.kind == kind][number]
        return {section.title: section.text for section in details.sections(self.source, self.placed, span.id)}


def transcript(pipeline, author):
    return pipeline.claude / f"{author.file}.jsonl"


def imported(pipeline, *authors):
    for author in authors:
        pipeline.write([step for step in author if step.file])
    pipeline.backfill()
    return pipeline


def matches(pipeline, query, everywhere=False, limit=-1):
    sources = Sources(pipeline.home, pipeline.db, pipeline.config)
    return search.find(sources, sessions.search(pipeline.db), query, everywhere, limit)


def found(pipeline, query, everywhere=False):
    return [match.summary.id for match in matches(pipeline, query, everywhere)]

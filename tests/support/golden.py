"""Golden files. Run the tests with HOOKTRACE_TEST_UPDATE=1 to write them anew, then read the diff."""

import os

from tests.support.tools import REPOSITORY

FIXTURES = REPOSITORY / "fixtures"


def assert_golden(name, text):
    file = FIXTURES / "golden" / name
    if os.environ.get("HOOKTRACE_TEST_UPDATE"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert text == file.read_text()


def outline(sessions):
    """Each span with its start and length in milliseconds, and the facts that differ between spans."""
    lines = []
    for session in sessions:
        zero = session["spans"][0]["start_unix_nano"]
        lines.append(f"trace {session['trace_id']}")
        for span in session["spans"]:
            indent, facts = "  " * span["depth"], span["attributes"]
            start, length = span["start_unix_nano"] - zero, span["end_unix_nano"] - span["start_unix_nano"]
            words = [f"{indent}{span['name']}", span["outcome"], f"@{start // 10**6}+{length // 10**6}ms"]
            if span["kind"] == "model":
                words += [f"in={facts['gen_ai.usage.input_tokens']}", f"out={facts['gen_ai.usage.output_tokens']}"]
            if cost := facts.get("hooktrace.cost.usd") or facts.get("hooktrace.total.cost_usd"):
                words.append(f"${cost:.6f}")
            shown = ("error.type", "hooktrace.unattributed", "hooktrace.turn.source", "hooktrace.wait.reason")
            lines.append(" ".join(words + _pairs({name: facts[name] for name in shown if name in facts})))
            lines += [
                " ".join([f"{indent}  ! {event['name']}", *_pairs(event["attributes"])]) for event in span["events"]
            ]
    return "\n".join(lines) + "\n"


def _pairs(attributes):
    return [f"{name.removeprefix('hooktrace.')}={value}" for name, value in attributes.items()]

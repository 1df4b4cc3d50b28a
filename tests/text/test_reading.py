"""Text is read from the transcript when it is asked for."""

import json
import time

import pytest

from hooktrace.claude import chunks
from hooktrace.store import purging
from hooktrace.text import resuming
from hooktrace.tracing.spans import SECOND
from tests.support.author import Author
from tests.text.work import Reading, append, call, debugging, delegate, found, imported, matches, say, transcript

LABELS = [
    "Why is the checkout flaky?",
    "src/cart.py",
    "pytest -x tests/test_cart.py ! Exit code 1 AssertionError: zebra",
]


def test_title_is_the_custom_one_else_the_clients_else_the_first_prompt(pipeline):
    author = Author().row("user", message={"content": "<command-name>/model</command-name>"})
    say(author.prompt("  Fix the\nlogin  "), "Done.").prompt("And more")
    one = imported(pipeline(), author)
    assert Reading(one, author).title == "Fix the login"
    append(transcript(one, author), type="ai-title", aiTitle="Login repair")
    assert Reading(one, author).title == "Login repair"
    for name in ("first name", "my name"):
        append(transcript(one, author), type="custom-title", customTitle=name)
    append(transcript(one, author), type="ai-title", aiTitle="Later")
    assert Reading(one, author).title == "my name"


def test_spans_have_their_prompt_command_path_and_error(pipeline):
    author = debugging()
    delegate(author.wait(5).prompt("Delegate."))
    read = Reading(imported(pipeline(), author), author)
    assert read.labels == [*LABELS, "Delegate.", "Look around", "Look around", "grep -r walrus"]
    assert read.sections("turn") == {"Prompt": LABELS[0], "Reply": "The giraffe fixture is shared."}
    assert read.sections("tool", 1) == {
        "Command": "pytest -x tests/test_cart.py",
        "Error": "Exit code 1\nAssertionError: zebra",
    }
    assert read.sections("agent") == {"Prompt": "Find the okapi.", "Reply": "Found it."}


def test_edit_is_a_diff_with_or_without_the_clients_patch(pipeline):
    author = Author().prompt()
    edit = {"file_path": "/a.py", "old_string": "keep\nold", "new_string": "keep\nnew"}
    hunk = {"oldStart": 7, "oldLines": 1, "newStart": 7, "newLines": 1, "lines": ["-old", "+new"]}
    call(author, "Edit", details={"structuredPatch": [hunk]}, **edit)
    call(author, "Edit", "No match", is_error=True, **edit)
    read = Reading(imported(pipeline(), author), author)
    assert read.sections("tool") == {"File path": "/a.py", "Change": "@@ -7,1 +7,1 @@\n-old\n+new", "Result": "fine"}
    assert read.sections("tool", 1)["Proposed change"] == " keep\n-old\n+new"


def test_calls_that_share_an_id_keep_their_own_text(pipeline):
    author = Author()
    for command in ("first", "second"):
        say(call(author.wait(9).prompt(command), id="call_1", command=f"echo {command}", result=command), "ok")
    read = Reading(imported(pipeline(), author), author)
    assert read.labels == ["first", "echo first", "second", "echo second"]
    assert read.sections("tool", 1) == {"Command": "echo second", "Result": "second"}


def test_moved_transcript_is_followed_and_a_deleted_one_explained(pipeline):
    author = delegate(debugging())
    one = imported(pipeline(), author)
    moved = one.claude / "projects/-worktree" / transcript(one, author).name
    moved.parent.mkdir()
    transcript(one, author).rename(moved)
    assert {*LABELS, "grep -r walrus"} <= set(Reading(one, author).labels)
    moved.unlink()
    read = Reading(one, author)
    assert (read.title, read.labels) == ("", [])
    assert "30 days" in read.sections("tool")["Text"]


def test_bom_crlf_blank_lines_and_broken_rows_change_nothing(pipeline):
    author = debugging("Half a pair \ud83d and more")
    one = pipeline()
    file = transcript(one, author)
    file.parent.mkdir(parents=True)
    first, *rest = [json.dumps(step.record).encode() for step in author if step.file]
    file.write_bytes(b"\xef\xbb\xbf" + first + b'\r\n\r\n{"type":"user","mess' + b"\r\n".join(rest) + b"\r\n")
    one.backfill()
    assert Reading(one, author).labels == ["Half a pair \ufffd and more", *LABELS[1:]]
    assert found(one, "half cart.py") == [author.session]


def test_little_of_a_large_file_is_read(pipeline, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 2048)
    monkeypatch.setattr(chunks, "SPARE", 512)
    author = Author()
    for number in range(800):
        author.wait(10).prompt(f"turn {number}")
        call(author, command=f"echo {number}", result="x" * (50_000 if number in (7, 207) else 10) + str(number))
    one, sizes, read_at = imported(pipeline(), author), [], chunks.read_at
    read = Reading(one, author)
    assert read.labels == [text for number in range(800) for text in (f"turn {number}", f"echo {number}")]
    monkeypatch.setattr(chunks, "read_at", lambda *where: sizes.append(where[2]) or read_at(*where))
    read = Reading(one, author)
    assert read.title == "turn 0"
    assert read.sections("tool", 208) == {"Command": "echo 208", "Result": "x" * 10 + "208"}
    assert read.sections("turn", 333)["Prompt"] == "turn 333"
    assert sum(sizes) < transcript(one, author).stat().st_size / 3


def test_result_too_long_to_read_whole_shows_its_beginning(pipeline):
    author = call(Author().prompt(), command="cat big", result="begin " + "x" * 40_000_000)
    result = Reading(imported(pipeline(), author), author).sections("tool")["Result"]
    assert result.startswith("begin xxx")
    assert len(result) < 50_000


def test_exclusions_added_later_hide_text_of_stored_sessions(pipeline):
    author = debugging()
    one = imported(pipeline(), author).configure(exclude={"tools": ["Bash"]})
    read = Reading(one, author)
    assert read.labels == LABELS[:2]
    assert "zebra" not in str(read.sections("tool", 1))
    assert found(one, "pytest", True) == found(one, "zebra", True) == []
    assert found(one, "pay()", True) == [author.session]
    read = Reading(one.configure(exclude={"projects": ["/home/dev/shop"]}), author)
    assert (read.title, read.labels, found(one, "checkout", True)) == ("", [], [])
    assert "excluded" in read.sections("turn")["Text"]


def test_purged_rows_stay_hidden_when_the_session_goes_on(pipeline):
    author = debugging(start=time.time_ns() - 100 * SECOND)
    one = imported(pipeline(), author)
    author.clear()
    append(transcript(one, author), type="ai-title", aiTitle="Checkout trouble")
    purging.purge_sessions(one.db, [author.session], author.now + SECOND)
    one.catch_up(author.wait(60).start("resume").prompt("Something new").stop().end())
    assert Reading(one, author).title == "Something new"
    assert found(one, "checkout", True) == []


@pytest.mark.parametrize(
    ("cwd", "command"),
    [
        ("/home/dev/shop", "cd /home/dev/shop"),
        ("/home/it's $(mine)", "cd '/home/it'\"'\"'s $(mine)'"),
        ("/a\x1b", "cd \"$(printf '\\057\\141\\033')\""),
    ],
)
def test_resume_names_the_folder_where_the_session_began(pipeline, monkeypatch, cwd, command):
    author = debugging(cwd=cwd)
    author.cwd += "/src"
    one = imported(pipeline(), author.prompt())
    wanted = f"{command} && CLAUDE_CONFIG_DIR={one.claude} claude --resume {author.session}"
    assert resuming.how(Reading(one, author).source).command == wanted


def test_pasted_text_is_shown_without_the_clients_marks(pipeline):
    author = debugging('\n\n<pasted_content id="642e">\nTypeError: x\n</pasted_content id="642e">\nWhy?')
    one = imported(pipeline(), author)
    assert Reading(one, author).title == "TypeError: x Why?"
    assert Reading(one, author).sections("turn")["Prompt"] == "TypeError: x\nWhy?"
    assert found(one, "pasted") == []


def test_command_typed_with_an_exclamation_mark_has_its_text_unless_bash_is_excluded(pipeline):
    author = Author().row("user", message={"content": "<command-name>/model</command-name>"})
    for text in ("<bash-input>ls walrus</bash-input>", "<bash-stdout>&lt;a.py&gt;</bash-stdout>"):
        author.row("user", message={"content": text})
    say(author.wait(9).prompt("Go on."), "Done.")
    one = imported(pipeline(), author)
    read = Reading(one, author)
    assert (read.title, read.labels) == ("Go on.", ["ls walrus", "Go on."])
    assert read.sections("tool") == {"Command": "ls walrus", "Result": "<a.py>"}
    assert matches(one, "walrus")[0].hit.span_id == next(
        f"{span.id:016x}" for span in read.spans if span.kind == "tool"
    )
    excluding = imported(pipeline(exclude={"tools": ["Bash"]}), author)
    assert found(excluding, "walrus", True) == found(excluding, "a.py", True) == []

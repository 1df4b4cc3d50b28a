import json
import time

from hooktrace.config import Notify, parse
from hooktrace.daemon import channels
from hooktrace.daemon.notifications import Notifier
from hooktrace.tracing.spans import SECOND
from tests.support.author import Author
from tests.support.machine import eventually


def test_burst_of_rate_limits_is_one_webhook_call(machine, backend):
    machine.configure(notify={"urls": [backend.url.replace("http", "json") + "/hook"]})
    for number in range(10):
        session = Author(time.time_ns() - 20 * SECOND, cwd=f"/w/project{number % 2}").start().prompt("hunter2")
        machine.spool(session.hook("StopFailure", error="rate_limit").end())
    machine.run("flush")
    (request,) = eventually(lambda: backend.seen)
    assert sorted(json.loads(request.body)["message"].splitlines()) == [
        "project0 hit a rate limit.",
        "project1 hit a rate limit.",
    ]


def messages(one, seconds, monkeypatch, **settings):
    sent = []
    monkeypatch.setattr(channels, "send_in_background", lambda _, body: sent.append(body))
    notifier = Notifier(parse(Notify, settings))
    for _ in range(seconds):
        one.now += SECOND
        notifier.watch(one.live.sessions, one.live.step(one.now) or [], one.now)
    return sent


def test_long_wait_is_told_once(pipeline, monkeypatch):
    one = pipeline().write(
        Author().start().prompt().pre("a").hook("PermissionRequest", tool_name="Bash", tool_input={})
    )
    assert messages(one, 900, monkeypatch, desktop=True) == ["shop has waited 3m 00s for permission to use Bash."]


def test_names_cannot_add_lines_or_escapes_to_a_message(pipeline, monkeypatch):
    script = Author(cwd="/w/a\x1b[2J\r\nb\u202e\x9b").start().prompt().wait(400).stop().prompt()
    one = pipeline().write(script.pre("a").hook("PermissionRequest", tool_name="Bash", tool_input={}))
    lines = "\n".join(messages(one, 900, monkeypatch, desktop=True)).splitlines()
    assert len(lines) == 2
    assert all(line.isprintable() and line.startswith("a") for line in lines)


def test_only_a_long_turn_is_told_and_only_when_asked(pipeline, monkeypatch):
    script = Author().start().prompt().wait(400).stop().turn()
    assert messages(pipeline().write(script), 30, monkeypatch, desktop=True) == ["shop finished a turn after 6m 40s."]
    assert messages(pipeline().write(script), 30, monkeypatch) == []


def test_old_news_from_a_backlog_is_not_told(pipeline, monkeypatch):
    one = pipeline().write(Author().start().prompt().wait(400).stop().wait(3600).end())
    assert messages(one, 30, monkeypatch, desktop=True) == []

"""What the daemon does with each kind of answer."""

import sys
import time
from itertools import pairwise

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from hooktrace.delivery.backoff import LONGEST, Backoff
from tests.support.author import Author
from tests.support.backend import HANG, HANG_UP, LOSE_REPLY, Backend, attributes
from tests.support.machine import eventually

SPANS = 5


def prepare(machine, backend, script=None, **destination):
    machine.configure(destinations={"main": {"endpoint": backend.url, "metrics": False} | destination})
    machine.spool(script or Author().start().turn().end())


def state(machine):
    return machine.json("status")["destinations"][0]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ((302, {"location": "/login"}, b""), "redirect"),
        ((307, {"location": "/v1/traces"}, b""), "redirect"),
        ((200, {"content-type": "text/html"}, b"<h1>Sign in</h1>"), "web page"),
        (400, "HTTP 400"),
        (401, "credentials"),
        (404, "no OTLP route"),
        (500, "HTTP 500"),
        (HANG, "no answer in time"),
        (HANG_UP, "connection"),
    ],
    ids=str,
)
def test_data_is_held_until_the_backend_is_well(machine, backend, answer, error):
    prepare(machine, backend, timeout_seconds=0.5)
    backend.answer = lambda request: answer
    machine.run("reconcile")
    assert error in eventually(lambda: state(machine)["last_error"])
    failed = machine.run("flush", "--timeout", "1.5", check=False)
    assert (failed.returncode, state(machine)["backlog"]) == (1, SPANS)
    backend.answer = lambda request: 200
    machine.run("flush")
    assert len(backend.spans) == len({span.span_id for span in backend.spans}) == SPANS
    assert (state(machine)["last_error"], machine.json("status")["dropped"]) == ("", {})


def test_lost_reply_repeats_the_batch_unchanged(machine, backend):
    prepare(machine, backend)
    backend.answer = lambda request: LOSE_REPLY if len(backend.seen) == 1 else 200
    machine.run("flush")
    first, second = backend.accepted
    assert first.body == second.body


def test_retry_after_is_honoured_even_by_flush(machine, backend):
    prepare(machine, backend)
    backend.answer = lambda request: (429, {"retry-after": "3"}, b"") if len(backend.seen) == 1 else 200
    machine.run("flush")
    assert backend.seen[1].at - backend.seen[0].at >= 3


def test_backoff_grows_with_jitter_up_to_a_limit():
    backoff, waits = Backoff(), []
    for _ in range(12):
        backoff.failed()
        waits.append(backoff.remaining)
    assert all(later > earlier for earlier, later in pairwise(waits[:6:2]))
    assert all(LONGEST / 2 - 1 < wait <= LONGEST for wait in waits[-5:])
    assert len({round(wait, 2) for wait in waits[-5:]}) > 1


def test_partial_success_is_counted_and_not_retried(machine, backend):
    prepare(machine, backend)
    body = ExportTraceServiceResponse(partial_success={"rejected_spans": 2}).SerializeToString()
    backend.answer = lambda request: (200, {}, body)
    machine.run("flush")
    assert (len(backend.seen), state(machine)["delivered"], machine.json("status")["dropped"]) == (
        1,
        3,
        {"rejected": 2},
    )


def test_span_that_is_never_taken_is_isolated(machine, backend):
    session = Author().start().prompt()
    for number in range(40):
        session.tool("Poison" if number == 17 else "Bash")
    prepare(machine, backend, session.stop().end())
    backend.answer = lambda request: 400 if b"Poison" in request.body else 200
    machine.run("flush")
    assert len(backend.spans) == len(machine.json("show")["spans"]) - 1
    assert machine.json("status")["dropped"] == {"rejected": 1}


def test_batches_are_capped_in_bytes_and_compressed(machine, backend):
    session = Author().start()
    for _ in range(20):
        session.turn()
    prepare(machine, backend, session.end(), batch_bytes=4000, compression="gzip")
    machine.run("flush")
    assert len(backend.spans) == 81
    assert max(len(request.body) for request in backend.seen) <= 4000
    assert {request.headers["content-encoding"] for request in backend.seen} == {"gzip"}


def test_dead_destination_delays_no_other(machine, backend):
    with Backend() as dead:
        dead.answer = lambda request: HANG
        machine.configure(
            destinations={
                "a": {"endpoint": dead.url, "timeout_seconds": 600, "headers": {"key": "for-a"}},
                "b": {"endpoint": f"{backend.url}/otlp/", "headers": {"key": "for-b"}},
            }
        )
        machine.spool(Author().start().turn().end())
        machine.run("reconcile")
        eventually(lambda: len(backend.spans) == SPANS, timeout=20)
        eventually(lambda: [one["backlog"] for one in machine.json("status")["destinations"]] == [SPANS, 0])
        assert {(request.path[:8], request.headers["key"]) for request in backend.seen} == {("/otlp/v1", "for-b")}


def test_corrected_settings_release_what_was_held(machine, backend):
    prepare(machine, backend, headers={"authorization": "wrong-hunter2"})
    backend.answer = lambda request: 200 if request.headers["authorization"] == "right" else (403, {}, b"wrong-hunter2")
    output = machine.run("flush", "--timeout", "3", check=False).stderr + machine.run("status").stdout
    assert "credentials were refused" in output
    assert "hunter2" not in output + machine.home.log.read_text() + str(machine.daemon().environ())
    assert not [file for file in machine.home.state.glob("store*") if b"hunter2" in file.read_bytes()]
    machine.configure(destinations={"main": {"endpoint": backend.url, "headers": {"authorization": "right"}}})
    eventually(lambda: len(backend.spans) == SPANS)


def test_command_gives_fresh_headers_after_a_refusal(machine, backend):
    count = machine.folder / "count"
    script = f"import json; f = open({str(count)!r}, 'a'); f.write('x'); print(json.dumps({{'Token': str(f.tell())}}))"
    prepare(machine, backend, headers_command=[sys.executable, "-c", script])
    backend.answer = lambda request: 200 if request.headers["token"] == "2" else 401
    machine.run("flush")
    assert [request.headers["token"] for request in backend.seen] == ["1", "2"]


def test_failing_header_command_holds_the_data(machine, backend):
    prepare(machine, backend, headers_command=["sh", "-c", "echo hunter2; exit 3"])
    machine.run("reconcile")
    assert eventually(lambda: state(machine)["last_error"]) == "headers_command exited with 3"
    assert not backend.seen


def test_proxy_gets_the_requests(machine, backend):
    prepare(machine, backend, endpoint="http://127.0.0.1:9", proxy=backend.url.replace("//", "//me:word@"))
    machine.run("flush")
    (request,) = backend.accepted
    assert (request.path, request.headers["proxy-authorization"]) == (
        "http://127.0.0.1:9/v1/traces",
        "Basic bWU6d29yZA==",
    )


def test_backend_without_a_route_for_metrics_is_no_error(machine, backend):
    prepare(machine, backend, metrics=True)
    backend.answer = lambda request: 404 if request.path == "/v1/metrics" else 200
    machine.run("flush")
    assert (len(backend.spans), state(machine)["metrics_error"]) == (SPANS, "")


def test_pushed_counters_start_with_an_earlier_zero_and_survive_a_restart(machine, backend):
    def last_points():
        pushes = [request.metrics for request in backend.accepted if "hooktrace_tool_calls_total" in request.metrics]
        return pushes[0]["hooktrace_tool_calls_total"].sum.data_points, pushes[-1][
            "hooktrace_tool_calls_total"
        ].sum.data_points

    prepare(machine, backend, metrics=True)
    machine.run("flush")
    machine.run("stop")
    machine.spool(Author().start().turn().end())
    machine.run("flush")
    (zero, one), last = last_points()
    assert (zero.as_double, one.as_double, last[-1].as_double) == (0, 1, 2)
    assert zero.start_time_unix_nano < zero.time_unix_nano < one.time_unix_nano
    assert last[-1].start_time_unix_nano == zero.start_time_unix_nano


def test_resumed_session_brings_its_root_along_if_that_was_never_sent(machine, backend):
    session = Author().start().turn().end()
    machine.spool(session.take())
    machine.run("flush")
    prepare(machine, backend, session.wait(60).start("resume").turn().end())
    machine.run("flush")
    assert sorted(attributes(span)["hooktrace.kind"] for span in backend.spans) == [
        *("model", "model", "resume", "session", "tool", "turn")
    ]


def test_finished_tool_call_is_sent_while_its_turn_goes_on(machine, backend):
    machine.run("install", "--endpoint", backend.url)
    for step in Author(time.time_ns()).start().prompt(row=False).pre("a").post("a"):
        machine.hook(step.record)
    assert [span.name for span in eventually(lambda: backend.spans)] == ["execute_tool Bash"]


def test_status_names_a_destination_before_the_daemon_has_run(machine):
    machine.run("install", "--endpoint", "http://me:hunter2@127.0.0.1:9/otlp?key=hunter2")
    assert (state(machine)["endpoint"], state(machine)["backlog"]) == ("http://127.0.0.1:9/otlp", 0)


def test_backlog_of_a_removed_destination_is_counted(machine, backend):
    backend.answer = lambda request: 503
    prepare(machine, backend)
    machine.run("reconcile")
    machine.configure()
    machine.run("flush")
    assert machine.json("status")["dropped"] == {"undelivered": SPANS}


def test_last_push_of_a_flush_shows_no_backlog(machine, backend):
    prepare(machine, backend, metrics=True)
    backend.answer = lambda request: time.sleep(1 if request.spans else 0) or 200
    machine.run("flush")
    last = [request.metrics for request in backend.accepted if request.metrics][-1]
    assert last["hooktrace_export_backlog_spans"].gauge.data_points[0].as_double == 0

"""What each scenario's docstring says of its trace, as checks that recordings and live runs share."""

from collections import Counter

import pytest

DAY = 86400
TOKEN_ATTRIBUTES = {
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_read_input_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_creation_input_tokens": "gen_ai.usage.cache_write.input_tokens",
}


class Trace:
    def __init__(self, spans):
        self.spans = sorted(spans, key=lambda span: span["start_unix_nano"])

    def of(self, kind):
        return [span for span in self.spans if span["kind"] == kind]

    def outcomes(self, kind):
        return [span["outcome"] for span in self.of(kind)]

    @property
    def tools(self):
        return sorted((span["attributes"]["gen_ai.tool.name"], span["outcome"]) for span in self.of("tool"))

    @property
    def responses(self):
        return [span for span in self.spans if "gen_ai.response.id" in span["attributes"]]

    def events(self, name):
        return [event["attributes"] for span in self.spans for event in span["events"] if event["name"] == name]

    def parent(self, span):
        return next(other for other in self.spans if other["span_id"] == span["parent_span_id"])

    @property
    def cost(self):
        return sum(span["attributes"].get("hooktrace.cost.usd", 0) for span in self.spans)


def seconds(span):
    return (span["end_unix_nano"] - span["start_unix_nano"]) / 1e9


def whole_traces(spans):
    """The traces, oldest first, having checked that each is whole."""
    traces = [
        Trace([span for span in spans if span["trace_id"] == trace]) for trace in {span["trace_id"] for span in spans}
    ]
    for trace in traces:
        ids = [span["span_id"] for span in trace.spans]
        assert len(ids) == len(set(ids))
        assert [span["kind"] for span in trace.spans if not span["parent_span_id"]] == ["session"]
        assert {span["parent_span_id"] for span in trace.spans} <= {*ids, None}
        assert all(seconds(span) >= 0 and span["outcome"] != "running" for span in trace.spans)
    return sorted(traces, key=lambda trace: trace.spans[0]["start_unix_nano"])


def assert_tokens_equal(spans, served):
    usages = [response["usage"] for response in served if response["status"] == 200]
    expected = Counter()
    for usage in usages:
        expected.update({attribute: usage[name] for name, attribute in TOKEN_ATTRIBUTES.items()})
        cached = usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"]
        expected["gen_ai.usage.input_tokens"] += usage["input_tokens"] + cached
    assert {name: sum(span["attributes"].get(name, 0) for span in spans) for name in expected} == dict(expected)


def parallel_tools(trace):
    assert (trace.outcomes("turn"), len(trace.responses)) == (["ok"], 3)
    assert trace.tools == [("Bash", "error"), ("Bash", "ok"), ("Read", "error"), ("Read", "ok")]
    assert len(trace.events("tool_failure")) == 2
    assert "hunter2" not in str(trace.spans)


def refused_tools(trace):
    assert trace.outcomes("turn") == ["ok"]
    assert trace.tools == [("Read", "error"), ("Write", "denied"), ("unknown", "error")]
    assert not trace.of("wait")


def background_subagent(trace):
    (first, second), (agent,) = trace.of("turn"), trace.of("agent")
    assert second["attributes"]["hooktrace.turn.source"] == "task_notification"
    assert trace.tools == [("Agent", "ok"), ("Read", "ok")]
    assert trace.parent(agent)["name"] == "execute_tool Agent"
    assert trace.parent(trace.of("tool")[1]) == agent
    assert agent["end_unix_nano"] > first["end_unix_nano"]


def foreground_subagents(trace):
    assert (trace.outcomes("turn"), trace.outcomes("agent")) == (["ok"], ["ok", "ok"])
    calls = [trace.parent(agent) for agent in trace.of("agent")]
    assert [call["name"] for call in calls] == ["execute_tool Agent"] * 2
    assert calls[0] != calls[1]
    inner = {span["name"]: trace.parent(span) for span in trace.of("tool") if span not in calls}
    assert sorted(inner) == ["execute_tool Bash", "execute_tool Read"]
    assert sorted(span["span_id"] for span in inner.values()) == sorted(span["span_id"] for span in trace.of("agent"))


def rate_limit(trace):
    assert trace.outcomes("turn") == ["error"]
    assert trace.events("stop_failure") == [{"error.type": "rate_limit", "http.response.status_code": 429}]
    assert [retry["http.response.status_code"] for retry in trace.events("api_retry")] in ([], [429])


def overloaded(trace):
    assert trace.outcomes("turn") == ["error"]
    assert trace.events("stop_failure") == [{"error.type": "server_error", "http.response.status_code": 529}]


def retries_that_recover(trace):
    assert (trace.outcomes("turn"), trace.outcomes("agent")) == (["ok"], ["ok"])
    if trace.events("api_retry"):
        assert trace.of("turn")[0]["attributes"]["hooktrace.time.retry_seconds"] > 1


def weekly_limit(trace):
    (turn,), (failure,) = trace.of("turn"), trace.events("stop_failure")
    assert (turn["outcome"], failure["error.type"]) == ("error", "rate_limit")
    assert (failure["hooktrace.limit.name"], failure["hooktrace.limit.window_seconds"]) == ("seven_day", 7 * DAY)
    assert failure["hooktrace.limit.resets_at"] - turn["end_unix_nano"] / 1e9 == pytest.approx(3 * DAY, abs=3700)


def _work_and_compact(trace, attribute, value):
    assert (trace.outcomes("turn"), trace.outcomes("agent"), len(trace.events("compaction"))) == (["ok"], ["ok"], 1)
    assert [call["attributes"][attribute] for call in trace.responses] == [value] * 3


def fast_mode(trace):
    _work_and_compact(trace, "hooktrace.speed", "fast")


def us_inference(trace):
    _work_and_compact(trace, "hooktrace.inference_geo", "us")


def long_prompts(trace):
    _work_and_compact(trace, "gen_ai.usage.cache_read.input_tokens", 300_000)


def bedrock_profile(trace):
    _work_and_compact(trace, "gen_ai.response.model", "claude-opus-4-6")
    assert "123456789012" not in str(trace.spans)


def unlisted_rates(*traces):
    assert [trace.outcomes("turn") for trace in traces] == [["ok"]] * 4


def stop_blocked(trace):
    assert (trace.outcomes("turn"), trace.tools, len(trace.responses)) == (["ok"], [("Bash", "ok")], 3)


def resume_fork_compact(first, fork):
    assert first.outcomes("turn") == ["ok"] * 3
    assert first.outcomes("session") + first.outcomes("resume") == ["ok"] * 4
    assert [first.parent(turn)["kind"] for turn in first.of("turn")] == ["session", "resume", "resume"]
    assert [event["hooktrace.compaction.trigger"] for event in first.events("compaction")] == ["manual"]
    assert [span["kind"] for span in fork.spans] == ["session", "turn", "model"]


def killed(trace):
    assert trace.tools == [("Bash", "orphaned"), ("Read", "ok")]
    assert trace.outcomes("turn") == trace.outcomes("session") == ["orphaned"]
    assert len(trace.events("reconciled")) == 1


def killed_and_resumed(trace):
    first, second = trace.of("turn")
    assert (first["outcome"] != "ok", second["outcome"]) == (True, "ok")
    assert [trace.parent(call) for call in trace.responses] == [first, first, second, second]


def terminated(trace):
    assert trace.tools == [("Bash", "interrupted"), ("Read", "ok")]
    assert (trace.outcomes("turn"), trace.outcomes("session")) == (["interrupted"], ["ok"])


def no_transcript(trace):
    assert (trace.outcomes("turn"), trace.tools, trace.of("model")) == (["ok"], [("Read", "ok")], [])


def terminal_permissions(trace):
    assert (trace.outcomes("turn"), trace.outcomes("tool")) == (["ok", "interrupted"], ["ok", "denied"])
    approval, refusal = trace.of("wait")
    assert seconds(approval) > 2.5
    assert trace.parent(approval)["attributes"]["hooktrace.tool.execution_ms"] < 2000
    assert refusal["outcome"] == "denied"


def terminal_interrupts(first, cleared):
    assert first.outcomes("turn") == first.outcomes("tool") == ["interrupted", "ok"]
    assert (len(first.events("interrupt")), len(first.events("compaction"))) == (1, 1)
    assert cleared.outcomes("turn") == ["ok"]


def two_clients(trace):
    first, second, _ = trace.of("turn")
    assert (trace.outcomes("turn"), trace.tools) == (["ok"] * 3, [("Bash", "ok"), ("Read", "ok")])
    assert [trace.parent(call) for call in trace.of("tool")] == [first, second]
    assert [turn["attributes"]["hooktrace.total.model_calls"] for turn in trace.of("turn")] == [2, 2, 1]
    assert first["end_unix_nano"] > second["end_unix_nano"]


def phase(span, name):
    return span["attributes"].get(f"hooktrace.time.{name}_seconds", 0)


def background_command(trace):
    (call,), (first, second) = trace.of("tool"), trace.of("turn")
    assert (call["outcome"], call["attributes"]["process.exit.code"], trace.parent(call)) == ("error", 2, first)
    assert 3 <= seconds(call) < 5
    assert call["end_unix_nano"] > first["end_unix_nano"]
    assert second["attributes"]["hooktrace.turn.source"] == "task_notification"


def background_command_in_a_turn(trace):
    behind, in_front = trace.of("tool")
    assert (trace.outcomes("turn"), trace.outcomes("tool")) == (["ok"], ["ok", "ok"])
    assert seconds(behind) >= 1
    assert behind["end_unix_nano"] < in_front["end_unix_nano"]


def stopped_background_command(trace):
    assert (trace.outcomes("turn"), trace.tools) == (["ok", "ok"], [("Bash", "interrupted"), ("TaskStop", "ok")])
    command, stop = trace.of("tool")
    assert stop["start_unix_nano"] < command["end_unix_nano"] <= stop["end_unix_nano"]


def typed_command(trace):
    (call,) = trace.of("tool")
    assert call["attributes"]["hooktrace.tool.run_by_user"]
    assert 2 <= seconds(call) < 4
    assert trace.outcomes("turn") == ["ok"] * len(trace.responses)


def slow_hooks(trace):
    (turn,), (call,) = trace.of("turn"), trace.of("tool")
    (root,) = trace.of("session")
    # Headless, that client writes no row for its Stop hooks.
    facts = root["attributes"]
    lacks_stop_hooks = (facts["hooktrace.client.version"], facts["hooktrace.session.end_reason"]) == (
        "2.1.136",
        "other",
    )
    assert phase(turn, "hook") >= (2.9 if lacks_stop_hooks else 4.9)
    assert max(phase(turn, "tool"), seconds(call)) < 1
    assert call["attributes"]["hooktrace.tool.hook_ms"] >= 2000


def background_subagent_waits(trace):
    (agent,), (wait,) = trace.of("agent"), trace.of("wait")
    assert phase(agent, "user") == pytest.approx(seconds(wait), abs=0.001)
    assert seconds(wait) > 2 > sum(phase(turn, "user") for turn in trace.of("turn"))


def killed_in_a_long_call(trace):
    assert (trace.outcomes("turn"), trace.tools) == (["orphaned", "ok"], [("Bash", "orphaned")])
    assert 2 < seconds(trace.of("tool")[0]) < 7


def subagent_context_window(trace):
    windows = {(trace.parent(one)["kind"], one["attributes"]["hooktrace.context.window"]) for one in trace.responses}
    assert windows == {("turn", 1_000_000), ("agent", 200_000)}


def check(scenario, spans):
    traces = whole_traces(spans)
    globals()[scenario](*traces)
    return traces

"""Writes a session by hand, one hook or row at a time. A row that no real client writes is refused."""

import time
import uuid

from hooktrace.demo.script import RECORDED_FOLDER, Step, timestamp
from hooktrace.tracing.spans import MILLISECOND, SECOND
from tests.support.real_rows import assert_real

USAGE = {"input_tokens": 10, "output_tokens": 50, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}


class Author(list):
    """A script. Each hook or row takes 10 ms."""

    def __init__(self, start=None, session=None, cwd="/home/dev/shop", headless=False, version="2.1.358"):
        self.entrypoint, self.version, self.latest = "sdk-cli" if headless else "cli", version, {}
        self.now = start or (time.time_ns() // SECOND - 12 * 3600) * SECOND
        self.session, self.cwd, self.prompt_id = session or str(uuid.uuid4()), cwd, None
        self.file = f"projects/-home-dev-shop/{self.session}"

    def take(self):
        steps = self[:]
        self.clear()
        return steps

    def wait(self, seconds):
        self.now += int(seconds * SECOND)
        return self

    def hook(self, name, /, **fields):
        self.now += 10 * MILLISECOND
        payload = {"session_id": self.session, "transcript_path": f"{RECORDED_FOLDER}/{self.file}.jsonl"}
        payload |= {"cwd": self.cwd, "hook_event_name": name} | (
            {"prompt_id": self.prompt_id} if self.prompt_id else {}
        )
        self.append(Step(self.now, payload | fields))
        return self

    def row(self, kind, agent="", **fields):
        self.now += 10 * MILLISECOND
        row = {"type": kind, "sessionId": self.session, "timestamp": timestamp(self.now)}
        if kind in ("user", "assistant", "system"):
            row = {"parentUuid": self.latest.get(agent), "isSidechain": bool(agent)} | row
            row |= {"uuid": str(uuid.uuid4()), "cwd": self.cwd, "gitBranch": "main"}
            row |= {"version": self.version, "entrypoint": self.entrypoint} | ({"agentId": agent} if agent else {})
            self.latest[agent] = row["uuid"]
        if "message" in fields:
            fields["message"] = {"role": kind} | fields["message"]
        assert_real(row | fields, self.entrypoint, agent, self.version)
        file = f"{self.file}/subagents/agent-{agent}.jsonl" if agent else f"{self.file}.jsonl"
        self.append(Step(self.now, row | fields, file))
        return self

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def end(self):
        return self.hook("SessionEnd", reason="other")

    def prompt(self, text="hello", row=True):
        self.prompt_id = str(uuid.uuid4())
        if row:
            self.row("user", promptId=self.prompt_id, permissionMode="default", message={"content": text})
        return self.hook("UserPromptSubmit", prompt=text)

    def response(self, *content, agent="", id=None, model="claude-opus-5-6", usage=(), stop=None, **message):
        stop = stop or ("tool_use" if content else "end_turn")
        message |= {
            "id": id or f"msg_{uuid.uuid4().hex}",
            "model": model,
            "usage": USAGE | dict(usage),
            "stop_reason": stop,
        }
        at = self.now
        for block in content or [{"type": "text", "text": "done"}]:
            self.now = at
            self.row("assistant", agent, message=message | {"content": [block]}, requestId=f"req_{message['id'][4:]}")
        return self

    def result(self, call, text="fine", agent="", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}
        return self.row("user", agent, message={"content": [block]}, **fields)

    def pre(self, call, name="Bash", **fields):
        return self.hook("PreToolUse", **{"tool_name": name, "tool_use_id": call, "tool_input": {}} | fields)

    def post(self, call, name="Bash", event="PostToolUse", **fields):
        return self.hook(event, **{"tool_name": name, "tool_use_id": call, "tool_input": {}, "duration_ms": 5} | fields)

    def tool(self, name="Bash", **fields):
        call = f"toolu_{uuid.uuid4().hex}"
        return self.response(use(call, name)).pre(call, name, **fields).post(call, name, **fields).result(call)

    def stop(self):
        confirmation = "turn_duration" if self.entrypoint == "cli" else "stop_hook_summary"
        return self.response().hook("Stop").row("system", subtype=confirmation)

    def turn(self):
        return self.prompt().tool().stop()


def use(call, name="Bash", **arguments):
    return {"type": "tool_use", "id": call, "name": name, "input": arguments}


def rows_only(script):
    return [step for step in script if step.file]


def hooks_only(script):
    return [step for step in script if not step.file]

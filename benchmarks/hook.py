"""The installed hook command, as a whole process."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.measuring import Row, compare, job, machine, medians
from tests.support.backend import HANG, Backend


def _payload(size: int) -> bytes:
    fields = {"session_id": str(uuid.uuid4()), "hook_event_name": "PostToolUse", "cwd": "/home/dev/shop"}
    call = {"tool_name": "Read", "tool_use_id": "toolu_1", "tool_input": {}, "tool_response": "x" * (size - 200)}
    return json.dumps(fields | call).encode() + b"\n"


def run(folder: Path) -> Iterator[Row]:
    with machine(folder) as user, Backend() as backend:
        user.run("install", "--endpoint", backend.url)
        command = json.loads(user.settings.read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
        peer_env = user.env | {
            "OTEL_EXPORTER_OTLP_ENDPOINT": backend.url,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        }
        user.run("flush")
        for hangs in (False, True):
            if hangs:
                backend.answer = lambda _: HANG
            for name, size, rounds in (("1 KB", 1000, 400), ("1 MB", 10**6, 200), ("10 MB", 10**7, 30)):
                data, label = _payload(size), f"Hook, {name}{', backend hangs' * hangs}"
                ours = job(["sh", "-c", command], user.env, data)
                # A new file each time, as in a spool: overwriting one costs the floor more than it need pay.
                floor = job(["sh", "-c", f"cat >{folder}/floor.$$"], user.env, data)
                times = medians({"ours": ours, "floor": floor}, rounds)
                yield compare(label, times["ours"], "`sh -c 'cat >file'`", times["floor"])
                for file in folder.glob("floor.*"):
                    file.unlink()
                if not hangs and size < 10**7:
                    peer = job(["sh", "-c", f"{peers.python_program('otel-hook')} 2>/dev/null"], peer_env, data)
                    times = medians({"ours": ours, "peer": peer}, 30)
                    yield compare(label, times["ours"], "opentelemetry-hooks", times["peer"])

"""A real OpenTelemetry Collector that writes what it receives to a file."""

import json

import yaml

from tests.support.service import Service, free_port
from tests.support.tools import tool


class Collector(Service):
    def __init__(self, folder, limit_mib=4, **receiver):
        http, grpc = free_port(), free_port()
        super().__init__([tool("otelcol"), "--config", "config.yaml"], folder, [http, grpc])
        scheme = "https" if "tls" in receiver else "http"
        self.urls = {"http/protobuf": f"{scheme}://127.0.0.1:{http}", "grpc": f"{scheme}://127.0.0.1:{grpc}"}
        protocols = {
            name: {"endpoint": f"127.0.0.1:{port}"} | receiver for name, port in (("http", http), ("grpc", grpc))
        }
        protocols["http"]["max_request_body_size"], protocols["grpc"]["max_recv_msg_size_mib"] = (
            limit_mib << 20,
            limit_mib,
        )
        pipeline = {"receivers": ["otlp"], "exporters": ["file"]}
        settings = {
            "receivers": {"otlp": {"protocols": protocols}},
            "exporters": {"file": {"path": "received.jsonl", "append": True, "flush_interval": "50ms"}},
            "extensions": {"bearertokenauth": {"token": "right"}},
            "service": {
                "extensions": ["bearertokenauth"],
                "pipelines": {"traces": pipeline, "metrics": dict(pipeline)},
                "telemetry": {"metrics": {"level": "none"}},
            },
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(settings))

    @property
    def text(self):
        file = self.folder / "received.jsonl"
        return file.read_text() if file.exists() else ""

    @property
    def spans(self):
        """In the form of `hooktrace show --json`."""
        requests = map(json.loads, self.text.split("\n")[:-1])
        resources = [resource for request in requests for resource in request.get("resourceSpans", [])]
        return [
            _describe(span) for resource in resources for scope in resource["scopeSpans"] for span in scope["spans"]
        ]


def _attributes(message):
    pairs = [(one["key"], *next(iter(one["value"].items()))) for one in message.get("attributes", [])]
    return {key: int(value) if kind == "intValue" else value for key, kind, value in pairs}


def _describe(span):
    attributes = _attributes(span)
    return {
        "trace_id": span["traceId"],
        "span_id": span["spanId"],
        "parent_span_id": span.get("parentSpanId") or None,
        "name": span["name"],
        "kind": attributes["hooktrace.kind"],
        "outcome": attributes["hooktrace.outcome"],
        "start_unix_nano": int(span["startTimeUnixNano"]),
        "end_unix_nano": int(span["endTimeUnixNano"]),
        "attributes": attributes,
        "events": [{"name": event["name"], "attributes": _attributes(event)} for event in span.get("events", [])],
        "otlp_kind": span["kind"],
        "otlp_status": span["status"].get("code", 0),
    }

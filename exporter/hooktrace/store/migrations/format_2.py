"""From format 1, which 0.1.0 wrote. A blob that cannot be read is left for its reader to set aside."""

import time
from contextlib import suppress
from typing import Any

from msgspec import json, msgpack

from hooktrace.store.database import Database, run_script
from hooktrace.store.migrations import saved_state

UNREADABLE = (ValueError, TypeError, LookupError, AttributeError)
# The labels of format 1's metrics, which it stored by position.
_METRICS_BY_LABELS = {
    "event": "events_total",
    "outcome": "sessions_total resumes_total turns_total turn_duration_seconds",
    "state": "sessions_active",
    "reason": "stop_failures_total last_stop_failure_timestamp_seconds wait_duration_seconds dropped_total",
    "model status": "api_retries_total",
    "tool outcome": "tool_calls_total",
    "server outcome": "mcp_calls_total",
    "trigger": "compactions_total",
    "model type": "tokens_total",
    "model project": "cost_usd_total",
    "agent": "agent_tokens_total agent_cost_usd_total",
    "model": "unpriced_calls_total model_duration_seconds context_fill_ratio",
    "cause": "cache_miss_tokens_total cache_miss_cost_usd_total",
    "phase": "time_seconds_total",
    "tool": "tool_duration_seconds",
    "destination": "export_backlog_spans export_oldest_unsent_seconds exported_spans_total",
    "": "spool_backlog_events",
    "version": "build_info",
}
_LABELS = {f"hooktrace_{name}": key.split() for key, names in _METRICS_BY_LABELS.items() for name in names.split()}


def convert_saved_states(db: Database) -> None:
    for (session,) in db.execute("SELECT session FROM states").fetchall():
        (state,) = db.execute("SELECT CAST(state AS BLOB) FROM states WHERE session = ?", (session,)).fetchone()
        with suppress(*UNREADABLE):
            converted = msgpack.encode(saved_state.from_format_1(msgpack.decode(state)))
            db.execute("UPDATE states SET state = ? WHERE session = ?", (converted, session))


def record_delivery_by_route(db: Database) -> None:
    run_script(
        db,
        """ALTER TABLE outbox RENAME TO old_outbox;
        CREATE TABLE routes (
            key INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, address TEXT NOT NULL, signal TEXT NOT NULL,
            is_active INTEGER NOT NULL DEFAULT 1, delivered INTEGER NOT NULL DEFAULT 0,
            last_success INTEGER NOT NULL DEFAULT 0, last_error TEXT NOT NULL DEFAULT '',
            flushes_done INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE deliveries (
            session INTEGER NOT NULL, route INTEGER NOT NULL, span INTEGER NOT NULL, PRIMARY KEY (session, route, span)
        ) WITHOUT ROWID;
        CREATE TABLE outbox (
            position INTEGER PRIMARY KEY AUTOINCREMENT, route INTEGER NOT NULL, session INTEGER NOT NULL,
            span INTEGER NOT NULL, queued_at INTEGER NOT NULL
        );
        CREATE INDEX outbox_by_route ON outbox (route);
        CREATE TABLE exports (
            session INTEGER NOT NULL, route INTEGER NOT NULL, PRIMARY KEY (session, route)
        ) WITHOUT ROWID;
        CREATE TABLE past_deliveries (
            owner INTEGER NOT NULL, route INTEGER NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL,
            PRIMARY KEY (owner, route)
        ) WITHOUT ROWID;
        INSERT INTO routes (name, address, signal, delivered, last_success, last_error)
            SELECT name, address, 'traces', delivered, last_success, last_error FROM destinations WHERE takes_spans;
        INSERT INTO routes (name, address, signal, last_error)
            SELECT name, address, 'metrics', metrics_error FROM destinations WHERE takes_metrics;
        INSERT INTO outbox (route, session, span, queued_at)
            SELECT routes.key, session, id, queued_at FROM old_outbox JOIN spans ON spans.key = span
            JOIN destinations ON old_outbox.position > destinations.position
            JOIN routes ON routes.name = destinations.name AND signal = 'traces' ORDER BY old_outbox.position;
        INSERT OR IGNORE INTO deliveries SELECT session, route, span FROM outbox""",
    )
    query = "SELECT key, position, routes.delivered FROM routes JOIN destinations USING (name) WHERE signal = 'traces'"
    for route, position, delivered in db.execute(query).fetchall():
        # Format 1 marked a span as queued once for all destinations. One that was added later has the latest of them.
        db.execute(
            """INSERT OR IGNORE INTO deliveries SELECT session, :route, id FROM spans
            WHERE queued AND key NOT IN (SELECT span FROM old_outbox WHERE position > :position)
            ORDER BY key DESC LIMIT :delivered""",
            {"route": route, "position": position, "delivered": delivered},
        )
    run_script(
        db,
        # A session that is open, has spans at a backend and has no client to watch was exported in mid-turn.
        """INSERT INTO exports SELECT DISTINCT session, route FROM sessions JOIN deliveries ON session = key
            WHERE outcome = 'open' AND NOT watched;
        DROP TABLE old_outbox;
        DROP TABLE destinations;
        DELETE FROM meta WHERE name = 'flushed_at'""",
    )


def count_gaps_in_sessions(db: Database) -> None:
    for column in ("usage_gaps", "cost_gaps"):
        db.execute(f"ALTER TABLE sessions ADD COLUMN {column} INTEGER NOT NULL DEFAULT 0")


def add_tombstones(db: Database) -> None:
    db.execute(
        """CREATE TABLE tombstones (
            owner INTEGER PRIMARY KEY, purged_until INTEGER NOT NULL, is_excluded INTEGER NOT NULL,
            has_root INTEGER NOT NULL
        )"""
    )


def name_the_labels_of_series(db: Database) -> None:
    now, old = time.time_ns(), db.execute("SELECT metric, labels, sample FROM series").fetchall()
    run_script(
        db,
        f"""DROP TABLE series;
        CREATE TABLE series (
            metric TEXT NOT NULL, labels TEXT NOT NULL, sample BLOB NOT NULL, used_at INTEGER NOT NULL,
            PRIMARY KEY (metric, labels)
        ) WITHOUT ROWID;
        ALTER TABLE label_values RENAME TO old_label_values;
        CREATE TABLE label_values (
            label TEXT NOT NULL, value TEXT NOT NULL, used_at INTEGER NOT NULL, PRIMARY KEY (label, value)
        ) WITHOUT ROWID;
        INSERT INTO label_values SELECT label, value, {now} FROM old_label_values;
        DROP TABLE old_label_values""",
    )
    # This counter was read from the destinations' own rows.
    for name, delivered in db.execute("SELECT name, delivered FROM routes WHERE signal = 'traces'"):
        old.append(("hooktrace_exported_spans_total", msgpack.encode([name]), msgpack.encode([delivered, [], {}])))
    for metric, values, sample in old:
        with suppress(*UNREADABLE):
            labels = json.encode(dict(_named(metric, msgpack.decode(values)))).decode()
            db.execute("INSERT INTO series VALUES (?, ?, ?, ?)", (metric, labels, sample, now))
    _convert_pushes(db)


def _convert_pushes(db: Database) -> None:
    routes = dict(db.execute("SELECT name, key FROM routes WHERE signal = 'metrics'"))
    pushes = db.execute("DELETE FROM meta WHERE name GLOB 'pushed/*' OR name GLOB 'pushing/*' RETURNING *").fetchall()
    for name, blob in pushes:
        stage, _, destination = name.partition("/")
        with suppress(*UNREADABLE):
            push = msgpack.decode(blob)
            push["values"] = {
                metric: {_named(metric, values): sample for values, sample in samples.items()}
                for metric, samples in push["values"].items()
            }
            db.execute("INSERT INTO meta VALUES (?, ?)", (f"{stage}/{routes[destination]}", msgpack.encode(push)))


def _named(metric: str, values: Any) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(zip(_LABELS[metric], values, strict=True)))


def add_quarantine(db: Database) -> None:
    db.execute(
        """CREATE TABLE quarantine (
            what TEXT NOT NULL, session_id TEXT NOT NULL, item TEXT NOT NULL, error TEXT NOT NULL, at INTEGER NOT NULL,
            UNIQUE (what, session_id, item)
        )"""
    )

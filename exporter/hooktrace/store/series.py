"""The metrics' totals. They are committed with the spans, so a restart neither resets nor repeats them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cache

from msgspec import Struct, msgpack

from hooktrace.store.database import Database
from hooktrace.tracing.metrics import DROPPED, LABEL_CAPS, METRICS, Count, Metric

Labels = tuple[str, ...]


class Exemplar(Struct, array_like=True):
    value: float
    trace: str
    span: int
    at: int


class Sample(Struct, array_like=True):
    value: float = 0
    """For a histogram, the sum."""
    buckets: list[int] = []
    """Not cumulative. The last has no upper bound."""
    exemplars: dict[int, Exemplar] = {}


_SAMPLE, _LABELS = msgpack.Decoder(Sample), msgpack.Decoder(Labels)


def zero(metric: Metric) -> Sample:
    return Sample(0, [0] * (len(metric.buckets) + 1) if metric.buckets else [])


def _admit(db: Database, label: str, value: str) -> str:
    if label not in LABEL_CAPS:
        return value
    known = [row[0] for row in db.execute("SELECT value FROM label_values WHERE label = ?", (label,))]
    if value not in known:
        if len(known) >= LABEL_CAPS[label]:
            return "other"
        db.execute("INSERT INTO label_values VALUES (?, ?)", (label, value))
    return value


def add(db: Database, counts: Iterable[Count]) -> None:
    """Call inside a transaction."""
    touched: dict[tuple[str, bytes], Sample] = {}

    @cache
    def sample_of(name: str, labels: Labels) -> Sample:
        metric = METRICS[name]
        key = (name, msgpack.encode([_admit(db, *pair) for pair in zip(metric.labels, labels, strict=True)]))
        if key not in touched:
            row = db.execute("SELECT sample FROM series WHERE metric = ? AND labels = ?", key).fetchone()
            touched[key] = _SAMPLE.decode(row[0]) if row else zero(metric)
        return touched[key]

    for count in counts:
        metric, sample, value = METRICS[count.metric], sample_of(count.metric, count.labels), count.value
        sample.value = max(sample.value, value) if metric.kind == "gauge" else sample.value + value
        if metric.buckets:
            bucket = bisect_left(metric.buckets, value)
            sample.buckets[bucket] += 1
            if count.exemplar:
                sample.exemplars[bucket] = Exemplar(value, *count.exemplar)
    rows = [(*key, msgpack.encode(sample)) for key, sample in touched.items()]
    db.executemany("INSERT OR REPLACE INTO series VALUES (?, ?, ?)", rows)


def add_drops(db: Database, drops: Mapping[str, int]) -> None:
    add(db, [Count(DROPPED.name, (reason,), count) for reason, count in drops.items() if count])


def read(db: Database) -> dict[str, dict[Labels, Sample]]:
    """Every metric, with its known label values at 0."""
    result: dict[str, dict[Labels, Sample]] = {
        name: {(value,): zero(metric) for value in metric.known} for name, metric in METRICS.items()
    }
    for name, labels, sample in db.execute("SELECT * FROM series"):
        result[name][_LABELS.decode(labels)] = _SAMPLE.decode(sample)
    return result

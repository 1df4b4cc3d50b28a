"""A snapshot as the page that Prometheus scrapes."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, Exemplar, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from hooktrace.delivery.snapshot import Snapshot
from hooktrace.store.series import Sample
from hooktrace.tracing.metrics import METRICS
from hooktrace.tracing.spans import SECOND


class _Families(Collector):
    def __init__(self, snapshot: Snapshot, constant: dict[str, str]) -> None:
        self._snapshot, self._constant = snapshot, constant

    def collect(self) -> Iterator[Metric]:
        for name, metric in METRICS.items():
            names = [*metric.labels, *self._constant]
            rows = [
                ([*labels, *self._constant.values()], sample) for labels, sample in sorted(self._snapshot[name].items())
            ]
            if metric.kind == "histogram":
                histogram = HistogramMetricFamily(name, metric.help, labels=names)
                for labels, sample in rows:
                    histogram.add_metric(labels, _buckets(metric.buckets, sample), sample.value)
                yield histogram
            else:
                family = (CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily)(
                    name, metric.help, labels=names
                )
                for labels, sample in rows:
                    family.add_metric(labels, sample.value)
                yield family


def _buckets(bounds: tuple[float, ...], sample: Sample) -> list[tuple[str, float] | tuple[str, float, Exemplar]]:
    buckets: list[tuple[str, float] | tuple[str, float, Exemplar]] = []
    for index, (bound, count) in enumerate(
        zip((*map(str, map(float, bounds)), "+Inf"), accumulate(sample.buckets), strict=True)
    ):
        if seen := sample.exemplars.get(index):
            exemplar = Exemplar({"trace_id": seen.trace, "span_id": f"{seen.span:016x}"}, seen.value, seen.at / SECOND)
            buckets.append((bound, count, exemplar))
        else:
            buckets.append((bound, count))
    return buckets


def render(snapshot: Snapshot, constant: dict[str, str], accept: str) -> tuple[bytes, str]:
    """The body and its content type. Only OpenMetrics can carry the exemplars."""
    registry = CollectorRegistry()
    registry.register(_Families(snapshot, constant))
    encode, content_type = choose_encoder(accept)
    return encode(registry), content_type

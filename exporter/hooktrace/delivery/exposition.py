"""A snapshot as the page that Prometheus scrapes."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry
from prometheus_client.core import Exemplar, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from hooktrace.store.series import Sample, Snapshot
from hooktrace.tracing.metrics import METRICS
from hooktrace.tracing.spans import SECOND


class _Families(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        for name, metric in METRICS.items():
            family = Metric(name.removesuffix("_total"), metric.help, metric.kind)
            for labels, sample in sorted(self._snapshot[name].items(), key=lambda pair: _order(name, dict(pair[0]))):
                if metric.buckets:
                    _add_histogram(family, dict(labels), metric.buckets, sample)
                else:
                    family.add_sample(name, dict(labels), sample.value)
            yield family


def _order(metric: str, labels: dict[str, str]) -> list[str]:
    return [*(labels.get(name, "") for name in METRICS[metric].labels), *labels.values()]


def _add_histogram(family: Metric, labels: dict[str, str], bounds: tuple[float, ...], sample: Sample) -> None:
    limits = (*map(str, map(float, bounds)), "+Inf")
    for index, (limit, count) in enumerate(zip(limits, accumulate(sample.buckets), strict=True)):
        exemplar = None
        if seen := sample.exemplars.get(index):
            exemplar = Exemplar({"trace_id": seen.trace, "span_id": f"{seen.span:016x}"}, seen.value, seen.at / SECOND)
        family.add_sample(f"{family.name}_bucket", labels | {"le": limit}, count, exemplar=exemplar)
    family.add_sample(f"{family.name}_count", labels, sum(sample.buckets))
    family.add_sample(f"{family.name}_sum", labels, sample.value)


def render(snapshot: Snapshot, accept: str) -> tuple[bytes, str]:
    """The body and its content type. Only OpenMetrics can carry the exemplars."""
    registry = CollectorRegistry()
    registry.register(_Families(snapshot))
    encode, content_type = choose_encoder(accept)
    return encode(registry), content_type

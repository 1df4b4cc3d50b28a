"""A snapshot as an OTLP request.

Totals are cumulative, so a request that arrives twice counts once. But Prometheus sees an increase
only between two samples. So a series that is new, or that changed during a silence, gets a second,
earlier point with the value that the backend last had.
"""

from collections.abc import Iterator

from opentelemetry.exporter.otlp.proto.common.metrics_encoder import encode_metrics
from opentelemetry.sdk.metrics import Exemplar
from opentelemetry.sdk.metrics import export as sdk
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from hooktrace import __version__
from hooktrace.store.series import Labels, Push, Sample, zero
from hooktrace.tracing.metrics import METRICS, Metric
from hooktrace.tracing.spans import SECOND, Attributes

EARLIER_BY = 15 * SECOND
SILENCE = 90 * SECOND
SCOPE = InstrumentationScope("hooktrace", __version__)
CUMULATIVE = sdk.AggregationTemporality.CUMULATIVE


class MetricEncoder:
    def __init__(self, resource: Attributes, since: int) -> None:
        self._resource, self._start = Resource(resource), since - 2 * EARLIER_BY

    def encode(self, push: Push, previous: Push) -> bytes:
        metrics = [
            sdk.Metric(name, metric.help, "", self._data(metric, push, previous))
            for name, metric in METRICS.items()
            if push.values.get(name)
        ]
        data = sdk.MetricsData([sdk.ResourceMetrics(self._resource, [sdk.ScopeMetrics(SCOPE, metrics, "")], "")])
        return encode_metrics(data).SerializeToString()

    def _data(self, metric: Metric, push: Push, previous: Push) -> sdk.Sum | sdk.Gauge | sdk.Histogram:
        points = [(dict(labels), at, sample, before) for labels, at, sample, before in _points(metric, push, previous)]
        if metric.kind == "histogram":
            return sdk.Histogram([self._histogram_point(metric, *point) for point in points], CUMULATIVE)
        numbers = [
            sdk.NumberDataPoint(labels, self._start, at, float(sample.value)) for labels, at, sample, _ in points
        ]
        return sdk.Sum(numbers, CUMULATIVE, is_monotonic=True) if metric.kind == "counter" else sdk.Gauge(numbers)

    def _histogram_point(
        self, metric: Metric, labels: dict[str, str], at: int, sample: Sample, before: Sample
    ) -> sdk.HistogramDataPoint:
        fresh = [seen for index, seen in sample.exemplars.items() if before.exemplars.get(index) != seen]
        exemplars = [
            Exemplar({}, seen.value, seen.at, seen.span, int(seen.trace, 16))
            for seen in sorted(fresh, key=lambda e: e.at)
        ]
        return sdk.HistogramDataPoint(
            attributes=labels,
            start_time_unix_nano=self._start,
            time_unix_nano=at,
            count=sum(sample.buckets),
            sum=sample.value,
            bucket_counts=sample.buckets,
            explicit_bounds=metric.buckets,
            min=None,
            max=None,
            exemplars=exemplars,
        )


def _points(metric: Metric, push: Push, previous: Push) -> Iterator[tuple[Labels, int, Sample, Sample]]:
    gap, pushed = push.at - previous.at, previous.values.get(metric.name, {})
    # After the clock was set back, the last push lies in the future and is no bound.
    earlier = push.at - (min(EARLIER_BY, gap // 2) if gap > 0 else EARLIER_BY)
    for labels, sample in push.values[metric.name].items():
        before = pushed.get(labels) or zero(metric)
        if metric.kind != "gauge" and sample != before and (labels not in pushed or gap > SILENCE):
            yield labels, earlier, before, before
        yield labels, push.at, sample, before

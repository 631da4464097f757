"""What Prometheus scrapes. No label holds a run or a model, so their number stays fixed."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from evald.service.outputs import ENDED
from evald.service.supervisor import Supervisor

_MEASURES = {
    "replies": ("evald_replies", "Replies received."),
    "input_tokens": ("evald_input_tokens", "Input tokens that the replies report."),
    "output_tokens": ("evald_output_tokens", "Output tokens that the replies report."),
    "cost": ("evald_cost_dollars", "The cost of the replies that have a price."),
}


class Metrics(Collector):
    def __init__(self, runs: Supervisor) -> None:
        self._runs = runs
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.calls = Counter("evald_http_requests", "Calls.", ["operation", "status"], registry=registry)
        self.seconds = Histogram(
            "evald_http_request_seconds", "Their time.", ["operation"], registry=registry
        )
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        runs = self._runs
        now = GaugeMetricFamily("evald_runs", "Runs now.", labels=["state"])
        now.add_metric(["queued"], len(runs.queue.waiting))
        now.add_metric(["running"], len(runs.sessions))
        yield now
        ended = CounterMetricFamily("evald_runs_ended", "Runs that have ended.", labels=["state"])
        for state in ENDED:
            ended.add_metric([state], runs.moves[state])
        yield ended
        usage = runs.past_usage.copy()
        for session in runs.sessions.values():
            usage.update(session.usage())
        for measure, (name, meaning) in _MEASURES.items():
            family = CounterMetricFamily(name, meaning, labels=["endpoint"])
            for (kind, endpoint), amount in usage.items():
                if kind == measure:
                    family.add_metric([endpoint], amount)
            yield family

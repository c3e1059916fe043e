"""Counts for Prometheus. No label comes from a request's text, so there is a fixed number of series."""

from collections.abc import Callable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        requests = Counter("answerpick_requests", "Requests served.", ["route", "status"], registry=registry)
        seconds = Histogram("answerpick_request_seconds", "Time taken.", ["route"], registry=registry, buckets=_SECONDS)
        decisions = Counter("answerpick_decisions", "Questions, by decision.", ["decision"], registry=registry)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._decisions = {name: decisions.labels(name) for name in ("answer", "clarify", "none")}

    def watch(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        Gauge(f"answerpick_{name}", meaning, registry=self._registry).set_function(value)

    def served(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def decided(self, decision: str) -> None:
        self._decisions[decision].inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)

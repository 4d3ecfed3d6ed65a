"""What a served model has been asked: Prometheus metrics, and drift in the latest texts."""

import collections
from collections.abc import Iterator
from functools import cache
from threading import Lock

import numpy as np
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    InfoMetricFamily,
    Metric,
)

from dragpush.decision.answers import Answers
from dragpush.decision.drift import Drift, without_blanks
from dragpush.decision.predictor import Predictor
from dragpush.errors import notices
from dragpush.jit.arrays import Floats, Ids
from dragpush.version import VERSION

WINDOW = 1000  # the latest whole requests that have at least so many texts
_CHECK_AFTER = 250  # texts, for the notice
_SECONDS = 0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10
_MOST_ZEROS = 1000  # with more labels, one has no series until it is given


class Monitor:
    """A Prometheus collector that threads may share. It keeps no text."""

    def __init__(self, predictor: Predictor, name: str, checksum: str) -> None:
        self._predictor, self._lock = predictor, Lock()
        self._about = {"name": name, "checksum": checksum, "version": VERSION}
        self._window = collections.deque[tuple[Ids, Floats]]()
        self._given = collections.Counter[int]()
        self._texts = self._withheld = self._in_window = self._unchecked = 0
        self._drifts = False
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        meaning = "Time to read and answer a request."
        seconds = Histogram(
            "dragpush_request_seconds",
            meaning,
            ["route", "status"],
            registry=self.registry,
            buckets=_SECONDS,
        )
        self.seconds = cache(seconds.labels)

    def add(self, texts: list[str], answers: Answers, withheld: int) -> None:
        """Count a request's answers, and say when drift begins or ends."""
        labels, support = answers.labels.ids, without_blanks(answers.support, texts)
        with self._lock:
            self._texts += len(texts)
            self._withheld += withheld
            self._given.update(labels.tolist())
            if len(support):
                self._window.append((labels, support))
                self._in_window += len(support)
                while self._in_window - len(self._window[0][1]) >= WINDOW:
                    self._in_window -= len(self._window.popleft()[1])
            self._unchecked += len(support)
            if self._unchecked < _CHECK_AFTER:
                return
            self._unchecked = 0
        if (drift := self.drift()) and drift.detected != self._drifts:
            self._drifts = drift.detected
            notices.warning("The latest %s texts. %s", f"{drift.texts:,}", drift)

    def drift(self) -> Drift | None:
        """How the latest texts compare with the held-out ones."""
        with self._lock:
            window = [(np.zeros(0, np.uint32), np.zeros(0, np.float32)), *self._window]
        labels, support = map(np.concatenate, zip(*window, strict=True))
        return self._predictor.drift(self._predictor.traffic(labels, support))

    def collect(self) -> Iterator[Metric]:
        """The metrics as they are now."""
        names = self._predictor.names
        with self._lock:
            given, texts, withheld = self._given.copy(), self._texts, self._withheld
        yield InfoMetricFamily("dragpush_model", "The model that is served.", self._about)
        yield CounterMetricFamily("dragpush_texts", "Texts sent to /predict.", texts)
        yield CounterMetricFamily(
            "dragpush_withheld", "Labels withheld as not sure enough.", withheld
        )
        labels = CounterMetricFamily(
            "dragpush_labels", "Labels given or withheld.", labels=["label"]
        )
        for place in range(len(names)) if len(names) <= _MOST_ZEROS else sorted(given):
            labels.add_metric([str(names[place])], given[place])
        yield labels
        if drift := self.drift():
            meaning = "1 if the latest texts differ clearly from the held-out ones."
            kinds = GaugeMetricFamily("dragpush_drift", meaning, labels=["kind"])
            kinds.add_metric(["words"], bool(drift.in_words))
            kinds.add_metric(["labels"], bool(drift.in_labels))
            yield kinds
            meaning = "The share of texts whose wording the model knows little of."
            shares = GaugeMetricFamily("dragpush_unfamiliar_ratio", meaning, labels=["texts"])
            shares.add_metric(["latest"], drift.unfamiliar)
            shares.add_metric(["held_out"], drift.usually_unfamiliar)
            yield shares

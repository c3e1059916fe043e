"""Fits a ranker to labelled lists of candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.matching.descent import Schedule, choice_gradient, descend, padded, softmax
from answerpick.matching.scorer import Scorer

_SCHEDULE = Schedule(rate=0.01, passes=8, batch=128, fewest_steps=800)
_MOST_STEPS_A_PASS = 250


@dataclass(frozen=True, slots=True)
class Lists:
    """Questions' candidates, padded to one length. A list with no right candidate teaches only when to decline."""

    values: Floats  # (questions, candidates, features)
    present: Flags  # (questions, candidates)
    right: Flags  # (questions, candidates)
    weight: Floats  # (questions,)

    @classmethod
    def of(cls, lists: Sequence[tuple[Floats, Flags]], weight: Floats) -> "Lists":
        values, right = zip(*lists, strict=True)
        return cls(
            padded(values), padded([np.ones_like(each) for each in right]), padded(right), weight.astype(np.float32)
        )

    def __getitem__(self, questions: Ints | Flags) -> "Lists":
        return Lists(*(getattr(self, field.name)[questions] for field in fields(self)))

    def best(self, order: Scorer) -> tuple[Floats, Flags]:
        """What trust is judged from for each list's best candidate, its share last, and whether it is right."""
        shares = softmax(np.where(self.present, order(self.values), -np.inf))
        best = np.arange(len(shares)), shares.argmax(axis=1)
        return np.column_stack([self.values[best], shares[best]]), self.right[best]


@dataclass(frozen=True, slots=True)
class Capacity:
    """What a fit may add to its starting point: weights on `columns`, and hidden `units`.

    `caution` is the precision of a normal prior that holds each weight to its start, so more data loosens the hold.
    """

    columns: Sequence[int]
    units: int = 0
    caution: float = 1.0


def fit_order(lists: Lists, start: Scorer, capacity: Capacity, random: np.random.Generator) -> Scorer:
    """Maximise the probability that a softmax over each list picks a right candidate."""
    lists = lists[np.flatnonzero(lists.right.any(axis=1))]

    def gradient(scores: Floats, batch: Ints) -> Floats:
        return choice_gradient(np.where(lists.present[batch], scores, -np.inf), lists.right[batch])

    return _fit(lists.values, lists.present, lists.weight, gradient, start, capacity, random)


def fit_trust(
    judged: Floats, right: Flags, weight: Floats, start: Scorer, capacity: Capacity, random: np.random.Generator
) -> Scorer:
    """Make share times trust the probability that the best candidate is right. The inputs come from `Lists.best`."""

    def gradient(scores: Floats, batch: Ints) -> Floats:
        trust = sigmoid(scores)
        confidence = trust * judged[batch, -1:]
        result: Floats = (1 - trust) * np.where(right[batch, None], -1, confidence / np.maximum(1 - confidence, 1e-6))
        return result

    return _fit(judged[:, None], np.ones((len(judged), 1), np.bool_), weight, gradient, start, capacity, random)


def sigmoid(scores: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(scores / 2)
    return result


def _fit(
    values: Floats,
    present: Flags,
    weight: Floats,
    gradient: Callable[[Floats, Ints], Floats],
    start: Scorer,
    capacity: Capacity,
    random: np.random.Generator,
) -> Scorer:
    """Descend on whitened features, where one rate suits every direction, then fold the whitening into the weights."""
    if not len(values) or not capacity.columns:
        return start
    sample = values[present][:, capacity.columns]
    centre = np.zeros(values.shape[2], np.float32)
    centre[capacity.columns] = sample.mean(axis=0)
    spread = sample.std(axis=0) + 0.01
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(sample / spread, rowvar=False, bias=True)))
    whiten = np.zeros((len(centre), len(spread)), np.float32)
    whiten[capacity.columns] = axes / np.sqrt(variances + 0.03) / spread[:, None]
    inputs, base, weight = (values - centre) @ whiten, start(values), weight / weight.mean()

    width, units = len(spread), capacity.units
    drawn = random.normal(0, width**-0.5, (width, units))
    net = Scorer(
        *(array.astype(np.float32) for array in (np.zeros(width), np.zeros(1), drawn, np.zeros(units), np.zeros(units)))
    )
    decay = capacity.caution / len(values)

    def gradients(batch: Ints) -> list[Floats]:
        x = inputs[batch].reshape(-1, width)
        active = np.maximum(x @ net.hidden + net.hidden_bias, 0)  # (batch * candidates, units)
        scores = base[batch] + (x @ net.linear + net.bias + active @ net.output).reshape(len(batch), -1)
        slope = (gradient(scores, batch) * weight[batch, None]).ravel() / len(batch)
        inner = slope[:, None] * net.output * (active > 0)
        return [
            slope @ x + decay * (whiten @ net.linear) @ whiten,
            slope.sum(keepdims=True) + decay * net.bias,
            x.T @ inner + decay * net.hidden,
            inner.sum(axis=0),
            slope @ active + decay * net.output,
        ]

    schedule = replace(_SCHEDULE, batch=max(_SCHEDULE.batch, len(values) // _MOST_STEPS_A_PASS))
    descend([getattr(net, field.name) for field in fields(net)], gradients, len(values), schedule, random)
    linear, hidden = whiten @ net.linear, whiten @ net.hidden
    return Scorer(
        start.linear + linear,
        start.bias + net.bias - centre @ linear,
        np.hstack([start.hidden, hidden]),
        np.concatenate([start.hidden_bias, net.hidden_bias - centre @ hidden]),
        np.concatenate([start.output, net.output]),
    )

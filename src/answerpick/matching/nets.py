"""Early stages built from one small network, which reads an encoder's vector beside a bag of hashed n-grams."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.matching.descent import Schedule, descend, softmax
from answerpick.matching.fitting import sigmoid

BUCKETS = 1 << 14
_AT_ONCE, _FEW_ROWS = 4_096, 32


@dataclass(frozen=True, slots=True)
class Bags:
    vectors: Floats  # (texts, width)
    grams: Any  # (texts, buckets), sparse, 1 where a text has the n-gram

    @classmethod
    def of(cls, vectors: Floats, grams: Iterable[Sequence[int]]) -> "Bags":
        from scipy.sparse import csr_array

        buckets = [sorted({gram % (BUCKETS - 3) for gram in each}) for each in grams]
        starts = np.cumsum([0, *map(len, buckets)])
        columns = np.fromiter(chain.from_iterable(buckets), np.int32, starts[-1])
        return cls(vectors, csr_array((np.ones(len(columns), np.float32), columns, starts), (len(buckets), BUCKETS)))

    def __getitem__(self, texts: Ints) -> "Bags":
        return Bags(self.vectors[texts], self.grams[texts])


@dataclass(frozen=True, slots=True)
class Plan:
    """How a network is fitted. `dropout` falls on its n-grams and hidden units; `gram_pace` slows the n-grams."""

    units: int
    schedule: Schedule
    dropout: float
    gram_pace: float = 1.0


@dataclass(frozen=True, slots=True)
class Net:
    dense: Floats  # (width, units)
    table: Floats  # (buckets, units)
    bias: Floats  # (units,)
    output: Floats  # (units, outputs)

    @classmethod
    def untrained(cls, sample: Bags, units: int, outputs: int, random: np.random.Generator) -> "Net":
        centre = sample.vectors.mean(axis=0)
        dense = random.standard_normal((len(centre), units), np.float32) * np.float32(0.3)
        output = random.standard_normal((units, outputs), np.float32) * np.float32(units**-0.5)
        return cls(dense, np.zeros((sample.grams.shape[1], units), np.float32), -centre @ dense, output)

    def __call__(self, bags: Bags) -> Floats:
        return self.forward(bags)[0]

    def forward(
        self, bags: Bags, dropout: float = 0.0, random: np.random.Generator | None = None
    ) -> tuple[Floats, Callable[[Floats], list[Floats]]]:
        """The outputs, and a function from their gradient to the parameters'."""

        def kept(shape: tuple[int, ...]) -> Any:
            return (random.random(shape, np.float32) >= dropout) / np.float32(1 - dropout) if random else np.float32(1)

        grams, sizes = bags.grams.copy(), np.diff(bags.grams.indptr)
        grams.data *= (np.maximum(sizes, 8, dtype=np.float32) ** -0.5).repeat(sizes) * kept(grams.data.shape)
        inner = _product(bags.vectors, self.dense) + grams @ self.table + self.bias
        gate = (inner > 0) * kept(inner.shape)
        hidden = inner * gate

        def backward(slope: Floats) -> list[Floats]:
            back = slope @ self.output.T * gate
            return [bags.vectors.T @ back, grams.T @ back, back.sum(axis=0), hidden.T @ slope]

        return _product(hidden, self.output), backward


@dataclass(frozen=True, slots=True)
class ClassStage:
    """Gives each class's log odds against the last. `usable` may narrow the training items."""

    inputs: Callable[[Ints], Bags]
    labels: Ints
    classes: int
    plan: Plan
    usable: Callable[[Ints], Ints] = np.asarray

    def fit(self, training: Ints, random: np.random.Generator) -> Net:
        sample = training[:_AT_ONCE] if len(training) else np.arange(1)
        net = Net.untrained(self.inputs(sample), self.plan.units, self.classes, random)
        training = self.usable(training)

        def gradients(batch: Ints) -> list[Floats]:
            scores, backward = net.forward(self.inputs(training[batch]), self.plan.dropout, random)
            slope = softmax(scores)
            slope[np.arange(len(batch)), self.labels[training[batch]]] -= 1
            return backward(slope / len(batch))

        _descend([net], gradients, len(training), self.plan, random)
        return net

    def scores(self, model: Net, questions: Ints) -> Floats:
        return np.concatenate([odds(model, self.inputs(some)) for some in batches(questions)])


@dataclass(frozen=True, slots=True)
class TowerStage:
    """Gives the cosine of two texts' outputs. A pair is places in `left` and `right`; one bag for both ties the towers.

    With `by_labels` it fits each pair's label. Otherwise each fitting pair must win against the rest of its batch.
    """

    left: Bags
    right: Bags
    first: Ints
    second: Ints
    fits: Flags
    plan: Plan
    by_labels: bool
    scale: float
    usable: Callable[[Ints], Ints] = np.asarray

    def fit(self, training: Ints, random: np.random.Generator) -> tuple[Net, Net]:
        plan, tied = self.plan, self.left is self.right
        nets = [Net.untrained(bags, plan.units, plan.units, random) for bags in (self.left, self.right)[: 2 - tied]]
        training = self.usable(training)
        training = training if self.by_labels else training[self.fits[training]]

        def gradients(batch: Ints) -> list[Floats]:
            pairs = training[batch]
            x, x_backward = nets[0].forward(self.left[self.first[pairs]], plan.dropout, random)
            y, y_backward = nets[-1].forward(self.right[self.second[pairs]], plan.dropout, random)
            (x, x_length), (y, y_length) = _unit(x), _unit(y)
            if self.by_labels:
                slope = (sigmoid(self.scale * ((x * y).sum(axis=1) - 0.5)) - self.fits[pairs])[:, None]
                to_x, to_y = slope * y, slope * x
            else:
                slope = softmax(self.scale * x @ y.T) - np.eye(len(pairs), dtype=np.float32)
                to_x, to_y = slope @ y, slope.T @ x
            found = [
                backward((to - unit * (to * unit).sum(axis=1, keepdims=True)) / (length * len(pairs)))
                for backward, to, unit, length in ((x_backward, to_x, x, x_length), (y_backward, to_y, y, y_length))
            ]
            return [np.add(a, b, out=a) for a, b in zip(*found, strict=True)] if tied else found[0] + found[1]

        _descend(nets, gradients, len(training), plan, random)
        return nets[0], nets[-1]

    def scores(self, model: tuple[Net, Net], questions: Ints) -> Floats:
        return cosines(*model, self.left, self.right, self.first[questions], self.second[questions])


def odds(net: Net, bags: Bags) -> Floats:
    scores = net(bags)
    return scores[:, :-1] - scores[:, -1:]


def cosines(one: Net, other: Net, left: Bags, right: Bags, first: Ints, second: Ints) -> Floats:
    """(pairs, 1). Each text goes through its tower once."""
    (lefts, first), (rights, second) = np.unique(first, return_inverse=True), np.unique(second, return_inverse=True)
    x, y = _unit(one(left[lefts]))[0], _unit(other(right[rights]))[0]
    return np.concatenate([(x[first[s]] * y[second[s]]).sum(axis=1) for s in batches(np.arange(len(first)))])[:, None]


def batches(places: Ints) -> list[Ints]:
    return np.array_split(places, len(places) // _AT_ONCE + 1)


def _product(rows: Floats, matrix: Floats) -> Floats:
    """For a few rows, BLAS would wake threads that then take the cores from the encoder, doubling a request's time."""
    return np.einsum("ij,jk->ik", rows, matrix) if len(rows) <= _FEW_ROWS else rows @ matrix


def _unit(vectors: Floats) -> tuple[Floats, Floats]:
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-6)
    return vectors / lengths, lengths


def _descend(
    nets: Sequence[Net], gradients: Callable[[Ints], list[Floats]], count: int, plan: Plan, random: np.random.Generator
) -> None:
    parameters = [getattr(net, field.name) for net in nets for field in fields(net)]
    descend(parameters, gradients, count, plan.schedule, random, [1, plan.gram_pace, 0.2, 0.2] * len(nets))

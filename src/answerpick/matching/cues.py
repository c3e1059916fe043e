"""An early stage that learns what form of answer a form of question wants: a date for "when", a yes for "can I".

It sees too little of a text to tell entries apart, so unlike the affinity stage it learns from every wrong candidate.
"""

from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.matching.affinity import Pairs, gaps
from answerpick.matching.descent import Schedule, choice_gradient, descend, sparse_rows
from answerpick.text.shapes import SHAPE_BITS

NAMES = ("learned_form",)
_BUCKETS = 1 << 11
_BITS = np.arange(SHAPE_BITS, dtype=np.uint16)
_SCHEDULE = Schedule(rate=0.03, passes=4, batch=128, fewest_steps=100)
_CAUTION = 10


@dataclass(frozen=True, slots=True)
class Cues:
    weights: Floats  # (buckets, SHAPE_BITS)

    def __call__(self, pairs: Pairs) -> Floats:
        """(..., candidates, NAMES)."""
        result: Floats = _marks(pairs) @ self.weights[_buckets(pairs)].sum(axis=-2)[..., None]
        return result


@dataclass(frozen=True, slots=True)
class CuesStage:
    """`base` holds the scores that the stage adds to."""

    pairs: Pairs
    base: Floats
    present: Flags
    right: Flags

    def fit(self, training: Ints, random: np.random.Generator) -> Cues:
        training = training[self.right[training].any(axis=1)]
        model = Cues(np.zeros((_BUCKETS, SHAPE_BITS), np.float32))
        marks, buckets = _marks(self.pairs), _buckets(self.pairs)

        def gradients(batch: Ints) -> list[Floats]:
            chosen = training[batch]
            added = marks[chosen] @ model.weights[buckets[chosen]].sum(axis=1)[..., None]
            scores = np.where(self.present[chosen], self.base[chosen] + added[..., 0], -np.inf)
            slope = choice_gradient(scores, self.right[chosen])[:, None] / len(batch)
            pull = model.weights * (_CAUTION / len(training))
            return [sparse_rows(buckets[chosen], _BUCKETS).T @ (slope @ marks[chosen])[:, 0] + pull]

        descend([model.weights], gradients, len(training), _SCHEDULE, random)
        return model

    def scores(self, model: Cues, questions: Ints) -> Floats:
        return gaps(model(self.pairs)[questions], self.present[questions])


def _marks(pairs: Pairs) -> Floats:
    return (pairs.shapes[..., None] >> _BITS & 1).astype(np.float32)


def _buckets(pairs: Pairs) -> Ints:
    return np.where(pairs.form, pairs.form % (_BUCKETS - 1) + 1, 0).astype(np.intp)

"""An early stage with weights of each entry's own: a linear classifier over a question's vector and its n-grams.

It suits a knowledge base whose entries each have several labelled questions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Ints, Query
from answerpick.matching.descent import Schedule, choice_gradient, descend, padded, softmax, sparse_rows
from answerpick.text.terms import normalise

NAMES = ("head_odds", "head_probability", "head_score")
MOST_ENTRIES = 2_000
_MOST_WEIGHTS, _MOST_BUCKETS = 2_500_000, 1 << 15
_SCHEDULE = Schedule(rate=0.25, passes=6, batch=512, fewest_steps=60)
_MIX = np.uint32(0x01000193)


@dataclass(frozen=True, slots=True)
class Text:
    """A question as the head reads it, or along one more axis, many."""

    vector: Floats
    grams: NDArray[np.int32]  # hashes, or 0 for none

    @classmethod
    def of(cls, query: Query) -> "Text":
        """Its words, pairs of words, and runs of two to five characters."""
        letters = np.frombuffer(f" {normalise(query.text)} ".encode("utf-32-le"), np.uint32)
        grams = [query.terms, letters]
        for length in range(1, 5):
            grams.append(grams[-1][:-1] * _MIX + letters[length:])
        del grams[1]
        hashes = (np.concatenate(grams) * np.uint32(0x9E3779B1) >> np.uint32(8)).astype(np.int32) + 1
        return cls(np.zeros(0, np.float32) if query.vector is None else query.vector, hashes)

    @classmethod
    def stack(cls, many: Sequence["Text"]) -> "Text":
        return cls(padded([each.vector for each in many]), padded([each.grams for each in many]))

    def __getitem__(self, questions: Ints) -> "Text":
        return Text(self.vector[questions], self.grams[questions])


@dataclass(frozen=True, slots=True)
class Head:
    centre: Floats  # (width,)
    dense: Floats  # (width, entries)
    idf: Floats  # (buckets,)
    sparse: Floats  # (buckets, entries)

    def __call__(self, text: Text) -> Floats:
        """One question's score for every entry."""
        buckets, values = self.bag(text)
        result: Floats = (text.vector - self.centre) @ self.dense + values @ self.sparse.take(buckets, axis=0)
        return result

    def bag(self, text: Text) -> tuple[Ints, Floats]:
        """Each n-gram's bucket, and its weight in a vector of unit length."""
        buckets = _buckets(text.grams, len(self.idf))
        values = self.idf.take(buckets)
        return buckets, values / np.sqrt((values * values).sum(axis=-1, keepdims=True) + 1e-9)


def head_features(scores: Floats, classes: Ints) -> Floats:
    """(..., candidates, NAMES), from every entry's score and the candidates' places among them."""
    probability = np.take_along_axis(softmax(scores), classes, axis=-1)
    return np.stack(
        [np.log(probability + 1e-6) / 3, probability, np.take_along_axis(scores, classes, axis=-1) / 5], axis=-1
    )


@dataclass(frozen=True, slots=True)
class HeadStage:
    """`texts` are the questions, followed by any that are only ever trained on. `labels` is (texts, entries).

    `classes` gives each question's candidates as places among the entries, and `hidden` the entries it may not choose.
    """

    texts: Text
    labels: Flags
    classes: Ints
    hidden: Flags

    def fit(self, training: Ints, random: np.random.Generator) -> Head:
        training = np.concatenate([training, np.arange(len(self.classes), len(self.labels))])
        training = training[self.labels[training].any(axis=1)]
        texts, labels = self.texts[training], self.labels[training]
        entries = labels.shape[1]
        size = min(_MOST_BUCKETS, _MOST_WEIGHTS // entries)
        counts = np.bincount(_buckets(texts.grams, size).ravel(), minlength=size)
        idf = np.log1p(len(training) / (counts + 1), dtype=np.float32)
        idf[0] = 0
        centre = texts.vector.mean(axis=0)
        model = Head(centre, np.zeros((len(centre), entries), np.float32), idf, np.zeros((size, entries), np.float32))
        buckets, values = model.bag(texts)
        bags, vectors = sparse_rows(buckets, size, values), texts.vector - centre

        def gradients(batch: Ints) -> list[Floats]:
            bag = bags[batch]
            slope = choice_gradient(vectors[batch] @ model.dense + bag @ model.sparse, labels[batch]) / len(batch)
            return [vectors[batch].T @ slope, bag.T @ slope]

        descend([model.dense, model.sparse], gradients, len(training), _SCHEDULE, random, [1, 0.2])
        return model

    def scores(self, model: Head, questions: Ints) -> Floats:
        scores = np.array([model(self.texts[question]) for question in questions], np.float32)
        return head_features(np.where(self.hidden[questions], -50, scores), self.classes[questions])


def _buckets(grams: NDArray[np.int32], size: int) -> Ints:
    return np.where(grams, grams % (size - 1) + 1, 0)

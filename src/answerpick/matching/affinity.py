"""An early stage that learns which answers suit which questions, with no weight that belongs to one entry.

It reads stored vectors and terms as they are, so nothing is encoded or indexed again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Candidates, Flags, Floats, Ints, Query
from answerpick.matching.descent import Schedule, choice_gradient, descend, padded, sparse_rows
from answerpick.matching.features import OPENING_WORDS, Features

NAMES = ("learned_meaning", "learned_words", "learned_opening")
_BUCKETS = 1 << 13
_MOST_TERMS = 48
_WIDTH = 32
_SCHEDULE = Schedule(rate=1.0, passes=3, batch=256, fewest_steps=30)
_RATES = {"map": 0.015, "weights": 0.03, "asked": 0.003, "asked_terms": 0.003, "opening_terms": 0.003}


@dataclass(frozen=True, slots=True)
class Pairs:
    """A question with each candidate's best row, or along one more axis, many. Terms are buckets, 0 for none."""

    vector: Floats  # (width,)
    terms: Ints  # (terms,)
    rows: NDArray[np.int8]  # (candidates, width)
    scales: Floats  # (candidates,)
    matches: Floats  # (candidates, terms, 2) BM25, and how early the word stands
    openings: Ints  # (candidates, OPENING_WORDS)
    form: NDArray[np.uint32]  # (any,) as in the query
    shapes: NDArray[np.uint16]  # (candidates,)

    @classmethod
    def of(cls, query: Query, found: Candidates, features: Features, chosen: Ints) -> "Pairs":
        best = features.best_rows()[chosen]
        terms, words = min(len(query.terms), _MOST_TERMS), min(query.words, _MOST_TERMS)
        matches = np.zeros((len(best), terms, 2), np.float32)
        matches[:, :, 0] = found.bm25[best, :terms]
        matches[:, :words, 1] = OPENING_WORDS / (found.first[best, :words] + OPENING_WORDS)
        # Reading stops at the zero that closes the row.
        ends = (found.length + 1).cumsum()[best, None] - 1
        openings = found.text[np.minimum(ends - found.length[best, None] + np.arange(OPENING_WORDS), ends)]
        vector = np.zeros(found.vectors.shape[1], np.float32) if query.vector is None else query.vector
        return cls(
            vector,
            _buckets(query.terms[:terms]),
            found.vectors[best],
            found.scales[best],
            matches,
            _buckets(openings),
            query.form,
            found.shapes[best],
        )

    @classmethod
    def stack(cls, many: Sequence["Pairs"]) -> "Pairs":
        return cls(*(padded([getattr(each, field.name) for each in many]) for field in fields(cls)))

    def __getitem__(self, questions: Ints) -> "Pairs":
        return Pairs(*(getattr(self, field.name)[questions] for field in fields(self)))


@dataclass(frozen=True, slots=True)
class Affinity:
    centre: Floats  # (width,) the usual question
    map: Floats  # (width, width) from the question's vector to a direction among the rows' vectors
    weights: Floats  # (buckets, 2) how much each term's matches count
    asked: Floats  # (width, _WIDTH) the question's vector and...
    asked_terms: Floats  # (buckets, _WIDTH) ...its terms, in one small space with...
    opening_terms: Floats  # (buckets, _WIDTH) ...the words that a row opens with

    def __call__(self, pairs: Pairs) -> Floats:
        """(..., candidates, NAMES)."""
        return self._forward(pairs)[0]

    def _forward(self, pairs: Pairs) -> tuple[Floats, Floats, Floats, Floats]:
        vector = pairs.vector - self.centre
        direction = vector @ self.map
        rows = pairs.rows * pairs.scales[..., None]
        asked = vector @ self.asked + self.asked_terms[pairs.terms].sum(axis=-2)
        opening = np.ones(OPENING_WORDS, np.float32) @ self.opening_terms.take(pairs.openings, axis=0) / 4
        weights = self.weights[pairs.terms].reshape(*pairs.terms.shape[:-1], -1, 1)
        matches = pairs.matches.reshape(*pairs.scales.shape, -1)
        parts = [rows @ direction[..., None], matches @ weights, opening @ asked[..., None]]
        return np.concatenate(parts, axis=-1), rows, asked, opening


@dataclass(frozen=True, slots=True)
class AffinityStage:
    """`base` holds the scores that the stage adds to, and `entries` each candidate's place in the index, or -1."""

    pairs: Pairs
    base: Floats
    entries: Ints
    right: Flags

    def fit(self, training: Ints, random: np.random.Generator) -> Affinity:
        training = training[self.right[training].any(axis=1)]
        # An entry that is right for no training question would only ever be pushed down, and the stage would learn
        # which entries have examples. Such entries are left out.
        rivals = np.isin(self.entries, self.entries[training][self.right[training]])
        model = _untrained(self.pairs.vector[training].sum(axis=0) / max(len(training), 1), random)

        def gradients(batch: Ints) -> list[Floats]:
            chosen = training[batch]
            pairs = self.pairs[chosen]
            parts, rows, asked, opening = model._forward(pairs)
            scores = np.where(rivals[chosen], self.base[chosen] + parts.sum(axis=-1), -np.inf)
            slope = choice_gradient(scores, self.right[chosen])[:, None] / len(batch)  # (batch, 1, candidates)
            vectors, bags = (pairs.vector - model.centre).T, sparse_rows(pairs.terms, _BUCKETS).T
            to_direction, to_asked = (slope @ rows)[:, 0], (slope @ opening)[:, 0]
            to_weights = (slope @ pairs.matches.reshape(*scores.shape, -1)).reshape(-1, 2)
            to_opening = (slope[:, 0, :, None] * asked[:, None] / 4).reshape(-1, _WIDTH)
            return [
                vectors @ to_direction,
                sparse_rows(pairs.terms.reshape(-1, 1), _BUCKETS).T @ to_weights,
                vectors @ to_asked,
                bags @ to_asked,
                sparse_rows(pairs.openings.reshape(-1, OPENING_WORDS), _BUCKETS).T @ to_opening,
            ]

        parameters = [getattr(model, name) for name in _RATES]
        descend(parameters, gradients, len(training), _SCHEDULE, random, list(_RATES.values()))
        return model

    def scores(self, model: Affinity, questions: Ints) -> Floats:
        batches = np.array_split(questions, len(questions) // 500 + 1)
        return np.concatenate([gaps(model(self.pairs[batch]), self.entries[batch] >= 0) for batch in batches])


def gaps(parts: Floats, present: Flags) -> Floats:
    """Scores less their list's mean, since the fit leaves each list's level arbitrary."""
    shares = present / present.sum(axis=-1, keepdims=True, dtype=np.float32)
    result: Floats = parts - shares[..., None, :] @ parts
    return result


def _untrained(centre: Floats, random: np.random.Generator) -> Affinity:
    def drawn(spread: float, *shape: int) -> Floats:
        return random.standard_normal(shape, np.float32) * spread

    width = len(centre)
    asked_terms = drawn(0.1, _BUCKETS, _WIDTH)
    asked_terms[0] = 0
    return Affinity(
        centre,
        map=drawn(0, width, width),
        weights=drawn(0, _BUCKETS, 2),
        asked=drawn(0.3, width, _WIDTH),
        asked_terms=asked_terms,
        opening_terms=drawn(0, _BUCKETS, _WIDTH),
    )


def _buckets(terms: NDArray[Any]) -> Ints:
    return np.where(terms, (terms >> 1) % (_BUCKETS - 1) + 1, 0).astype(np.intp)

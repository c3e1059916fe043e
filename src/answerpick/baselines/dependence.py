"""The weighted dependence model of Bendersky, Metzler and Croft.

An answer's score sums Dirichlet-smoothed log probabilities of the question's words, of its adjacent pairs in order, and
of those pairs in any order within a window. Each word or pair is weighted by a learned function of how common it is.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from answerpick.candidates import Floats, Ints
from answerpick.matching.fitting import Capacity, Lists, fit_order
from answerpick.matching.scorer import Scorer
from answerpick.text.terms import normalise, terms

_SMOOTHING = 200
_WINDOW = 8
_NAMES = [f"{kind} {weight}" for kind in ("word", "ordered", "unordered") for weight in ("1", "frequency", "answers")]
_RIVALS = 100


class DependenceModel:
    def __init__(self, answers: Sequence[str]) -> None:
        """Until `fit`, it has the usual fixed weights of the sequential dependence model."""
        texts = [terms(normalise(answer)) for answer in answers]
        self._lengths = np.array([len(text) for text in texts])
        # A gap after each answer keeps windows from reaching into the next.
        flat = np.array([term for text in texts for term in (*text, *[0] * _WINDOW)], np.uint32)
        self._answer_at = np.arange(len(texts)).repeat(self._lengths + _WINDOW)
        self._positions = flat.argsort(kind="stable")
        self._terms, self._flat = flat[self._positions], flat
        self._scorer = Scorer.weighing({"word 1": 0.8, "ordered 1": 0.1, "unordered 1": 0.1}, _NAMES)

    def fit(self, questions: Sequence[tuple[str, Sequence[int]]], seed: int = 0) -> None:
        """Learn the weights from questions and the places of their right answers, against random wrong ones."""
        random, lists = np.random.default_rng(seed), []
        for question, right in questions:
            pool = np.union1d(right, random.integers(len(self._lengths), size=_RIVALS))
            lists.append((self._features(question)[pool], np.isin(pool, right)))
        self._scorer = fit_order(
            Lists.of(lists, np.ones(len(lists))), self._scorer, Capacity(range(len(_NAMES))), random
        )

    def scores(self, question: str) -> Floats:
        """A score for every answer."""
        return self._scorer(self._features(question))

    def _features(self, question: str) -> Floats:
        sequence = terms(normalise(question))
        at = {
            term: self._positions[slice(*self._terms.searchsorted(np.array([term, term + 1], np.uint32)))]
            for term in sequence
        }
        concepts: list[tuple[int, Ints]] = [(0, at[term]) for term in sequence]
        offsets = np.array([offset for offset in range(1 - _WINDOW, _WINDOW) if offset])
        for first, second in pairwise(sequence):
            rare, other, step = (first, second, 1) if len(at[first]) <= len(at[second]) else (second, first, -1)
            concepts.append((1, at[rare][self._flat[at[rare] + step] == other]))
            concepts.append((2, at[rare][(self._flat[at[rare][:, None] + offsets] == other).any(axis=1)]))
        values = np.zeros((3, 3, len(self._lengths)), np.float32)
        total, by_length = self._lengths.sum(), np.log1p(self._lengths / _SMOOTHING).astype(np.float32)
        mass = np.zeros((3, 3), np.float32)
        for kind, found in concepts:
            if len(found):
                answers, counts = np.unique(self._answer_at[found], return_counts=True)
                weights = np.array([1, np.log(len(found)) / 10, np.log(len(answers)) / 10], np.float32)
                # The log probability, less the part that is the same for every answer.
                values[kind][:, answers] += weights[:, None] * np.log1p(counts * total / (_SMOOTHING * len(found)))
                mass[kind] += weights
        result: Floats = (values - mass[..., None] * by_length).reshape(len(_NAMES), -1).T
        return result

"""Exact search, to measure the index against: every row's cosine and every term's postings, then the same ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Flags, Query
from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.parts import Part
from answerpick.records import Result
from answerpick.search.hybrid import Search
from answerpick.search.vectors import quantise

_QUESTIONS_AT_ONCE, _ROWS_AT_ONCE, _KEPT = 200, 20_000, 2_000


def exact_results(answerer: Answerer, questions: Sequence[str], allowed: Flags | None = None) -> list[Result]:
    index, results = answerer.index, []
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        asked = [answerer.read(question) for question in questions[start : start + _QUESTIONS_AT_ONCE]]
        queries = [query for each in asked for query in each.queries if query.vector is not None]
        vectors = np.array([_units(quantise(query.vector[None]))[0] for query in queries])
        cosines = np.empty((len(queries), index.size), np.float32)
        for first in range(0, index.size, _ROWS_AT_ONCE) if queries else ():
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, index.size))
            cosines[:, first : first + len(rows)] = vectors @ _units(index.vectors(rows)).T
        known = {query.text: row for query, row in zip(queries, cosines, strict=True)}
        exact = _Exact(index, answerer.encoder, answerer.model, answerer.policy, cosines=known)
        results += [exact.answer(each, 3, index.alive if allowed is None else allowed) for each in asked]
    return results


@dataclass(frozen=True)
class _Exact(Answerer):
    cosines: dict | None = None

    def first_ranking(self, query: Query, allowed: Flags | None) -> Part:
        unrelated = self.encoder.unrelated if self.encoder else 0.0
        cosines = self.cosines.get(query.text, np.float32(unrelated))

        class EveryRow(Search):
            def _first_pass(self):
                scores = self._words(np.arange(len(query.terms))) + (cosines - unrelated) / (1 - unrelated)
                rows = np.arange(len(scores)) if allowed is None else allowed.nonzero()[0]
                rows = np.sort(rows[np.argpartition(scores[rows], -min(_KEPT, len(rows)))[-_KEPT:]])
                return rows, scores[rows]

        return Part.ranked(query, EveryRow(self.index, query, allowed, self.encoder))


def _units(vectors: np.ndarray) -> np.ndarray:
    floats = vectors.astype(np.float32)
    return floats / np.sqrt(np.einsum("ij,ij->i", floats, floats))[:, None]

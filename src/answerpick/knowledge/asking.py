"""Answers questions from one snapshot of a knowledge base."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Candidates, Flags, Query
from answerpick.matching.decision import SHORT_LIST, Policy
from answerpick.matching.features import COLUMN, NAMES, Features, features
from answerpick.matching.ranker import EXACT_BONUS, Ranker, default_ranker
from answerpick.records import Hit, Result, Signal, checked_text
from answerpick.runtime.encoder import Encoder
from answerpick.search.hybrid import Search
from answerpick.search.index import Index
from answerpick.search.query import analyse
from answerpick.text.passages import question_parts

MAX_QUESTION = 20_000
# Where a long message asks something outright, the rest is background, and cannot be answered by itself.
_BACKGROUND = 0.3
_SIGNALS_SHOWN = 6


@dataclass(frozen=True, slots=True)
class _Part:
    """One part of a message, searched and scored."""

    search: Search
    found: Candidates
    features: Features
    ranker: Ranker
    order: list[int]
    confidence: list[float]


@dataclass(frozen=True, slots=True)
class Answerer:
    index: Index
    encoder: Encoder | None

    def ask(self, question: str, top: int, allowed: Flags | None, explain: bool = False) -> Result:
        """The first `top` hits among the `allowed` rows. Neither the decision nor any confidence depends on `top`."""
        checked_text(question, "The question", MAX_QUESTION)
        if not question.strip() or not self.index.rows or (allowed is not None and not allowed.any()):
            return Result(question, "none", [])
        asking, background = question_parts(question)
        parts = [self._score(query, allowed) for query in analyse(asking + background, self.encoder)]
        ranked = _combine(parts, [1.0] * len(asking) + [_BACKGROUND if asking else 1.0] * len(background))

        by_answer: dict[int, float] = {}
        for confidence, part, place in ranked:
            by_answer.setdefault(int(part.found.answer_keys[place]), confidence)
            if len(by_answer) == SHORT_LIST:
                break
        # Two parts may each be sure of a different answer, and only one can be the best.
        scale = 1 / max(1.0, sum(confidence for confidence in by_answer.values() if confidence > 0.5))
        decision = Policy().decide([confidence * scale for confidence in by_answer.values()])

        hits = [self._hit(confidence * scale, part, place, explain) for confidence, part, place in ranked[:top]]
        if top > len(hits):
            seen = {int(part.found.entries[place]) for _, part, place in ranked}
            later = [entry for entry in ranked[0][1].search.order(top).tolist() if entry not in seen]
            hits += [self._hit_for(entry, 0, 0.0, ()) for entry in later[: top - len(hits)]]
        return Result(question, decision, hits)

    def _score(self, query: Query, allowed: Flags | None) -> _Part:
        search = Search(self.index, query, allowed, self.encoder.unrelated if self.encoder else 0.0)
        found = search.candidates()
        described = features(query, found)
        ranker = default_ranker(vectors=query.vector is not None)
        ranking = ranker.rank(found, described)
        confidence = ranking.confidence * _grounds(query, described, ranking.order[0])
        return _Part(search, found, described, ranker, ranking.order.tolist(), confidence.tolist())

    def _hit(self, confidence: float, part: _Part, place: int, explain: bool) -> Hit:
        entry = int(part.found.entries[place])
        row = int(part.found.rows[part.features.best_row(place)] - self.index.first_row[entry])
        return self._hit_for(entry, row, confidence, _signals(part, place) if explain else ())

    def _hit_for(self, place: int, row: int, confidence: float, signals: Sequence[Signal]) -> Hit:
        id, answer, metadata, rows = self.index.record(place)
        return Hit(id, answer, round(confidence, 4), rows[row] or answer, metadata, signals)


def _grounds(query: Query, described: Features, best: int) -> float:
    """How far the ranker's confidence may stand. Words alone cannot vouch for an entry that lacks most of them."""
    if described.exact[best]:
        return 1.0
    if query.vector is None:
        return min(1.0, 2 * float(described.values[best, COLUMN["coverage"]]))
    return float(query.words > 0)


def _combine(parts: Sequence[_Part], weights: Sequence[float]) -> list[tuple[float, _Part, int]]:
    """Each candidate with the confidence of the part that suits it best, best first."""
    ranked = [
        (confidence * weight, part, place)
        for part, weight in zip(parts, weights, strict=True)
        for place, confidence in zip(part.order, part.confidence, strict=True)
    ]
    if len(parts) == 1:
        return ranked
    best: dict[int, tuple[float, _Part, int]] = {}
    for item in sorted(ranked, key=lambda item: -item[0]):
        best.setdefault(int(item[1].found.entries[item[2]]), item)
    return list(best.values())


def _signals(part: _Part, place: int) -> list[Signal]:
    """What most sets a candidate apart: how far its score would fall with its strongest rival's value of a feature."""
    values = part.features.values
    rival = next((values[other] for other in part.order if other != place), np.zeros_like(values[place]))
    swapped = np.where(np.eye(len(rival), dtype=np.bool_), rival, values[place])
    effects = part.ranker.order(values[place]) - part.ranker.order(swapped)
    signals = [
        Signal(NAMES[feature], round(float(values[place, feature]), 3), round(float(effects[feature]), 3))
        for feature in (-np.abs(effects)).argsort(kind="stable")[:_SIGNALS_SHOWN]
        if abs(effects[feature]) > 1e-3
    ]
    return [Signal("exact_phrasing", 1.0, EXACT_BONUS), *signals] if part.features.exact[place] else signals

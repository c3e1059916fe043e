"""One part of a message, searched and ranked: first by the default ranker, then by what was learned."""

from dataclasses import dataclass, replace

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Query
from answerpick.knowledge.model import Model
from answerpick.matching.features import COLUMN, NAMES, Features, features
from answerpick.matching.ranker import EXACT_BONUS, Ranker, default_ranker
from answerpick.records import Signal
from answerpick.runtime.encoder import Encoder
from answerpick.search.hybrid import Search
from answerpick.search.index import Index

_SIGNALS_SHOWN = 6


@dataclass(frozen=True, slots=True)
class Part:
    """`order` holds places among the candidates, best first, and `confidence` follows it."""

    query: Query
    search: Search
    found: Candidates
    features: Features
    names: tuple[str, ...]
    ranker: Ranker
    scores: Floats
    order: list[int]
    confidence: list[float]

    @classmethod
    def of(cls, index: Index, query: Query, allowed: Flags | None, encoder: Encoder | None) -> "Part":
        return cls.ranked(query, Search(index, query, allowed, encoder))

    @classmethod
    def ranked(cls, query: Query, search: Search) -> "Part":
        found = search.candidates()
        described = features(query, found)
        ranker = default_ranker(vectors=query.vector is not None)
        scores = ranker.order(described.values)
        order, confidence = ranker.rank(found, described, scores)
        confidence *= _grounds(query, described, order[0])
        return cls(query, search, found, described, NAMES, ranker, scores, order.tolist(), confidence.tolist())

    def is_open_to(self, known: Flags) -> bool:
        """Whether a model that can judge the `known` candidates has a say. It cannot overrule one that it never met."""
        best = self.order[0]
        return bool(known[best]) and not self.features.exact[best] and self.query.words > 0

    def refined(self, index: Index, model: Model) -> "Part":
        known = model.familiar.among(self.found, self.features)
        if not self.is_open_to(known):
            return self
        described = model.extend(index, self.query, self.found, self.features, self.scores, known)
        scores = model.order(described.values)
        if not known.all():
            # Each stranger stays as far behind the leader as the default ranker has it.
            scores = np.where(known, scores, scores[known].max() + self.scores - self.scores[known].max())
        order, confidence = model.ranker.rank(self.found, described, scores)
        confidence *= _grounds(self.query, described, order[0])
        return replace(
            self,
            features=described,
            names=model.names,
            ranker=model.ranker,
            scores=scores,
            order=order.tolist(),
            confidence=confidence.tolist(),
        )

    def signals(self, place: int) -> list[Signal]:
        """What most sets a candidate apart: how far its score would fall with its best rival's value of a feature."""
        values = self.features.values
        rival = next((values[other] for other in self.order if other != place), np.zeros_like(values[place]))
        swapped = np.where(np.eye(len(rival), dtype=np.bool_), rival, values[place])
        effects = self.ranker.order(values[place]) - self.ranker.order(swapped)
        signals = [
            Signal(self.names[feature], round(float(values[place, feature]), 3), round(float(effects[feature]), 3))
            for feature in (-np.abs(effects)).argsort(kind="stable")[:_SIGNALS_SHOWN]
            if abs(effects[feature]) > 1e-3
        ]
        return [Signal("exact_phrasing", 1.0, EXACT_BONUS), *signals] if self.features.exact[place] else signals


def _grounds(query: Query, described: Features, best: int) -> float:
    """How far the ranker's confidence may stand. Words alone cannot vouch for an entry that lacks most of them."""
    if described.exact[best]:
        return 1.0
    if query.vector is None:
        return min(1.0, 2 * float(described.values[best, COLUMN["coverage"]]))
    return float(query.words > 0)

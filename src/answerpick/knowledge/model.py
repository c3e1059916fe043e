"""What a knowledge base has learned, and how entries that it has not met still compete."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Keys, Query
from answerpick.matching import affinity, cues, head, saving
from answerpick.matching.affinity import Affinity, Pairs
from answerpick.matching.cues import Cues
from answerpick.matching.features import COLUMN, NAMES, Features
from answerpick.matching.head import Head, Text
from answerpick.matching.learning import Outcomes
from answerpick.matching.ranker import Ranker
from answerpick.matching.scorer import Scorer
from answerpick.runtime.models import load_pair_scorer
from answerpick.runtime.pairs import PairScorer
from answerpick.search.index import Index

RERANKER_NAMES = ("reranker", "reranker_gap", "reranked")
RERANK_DEPTH = 10
_KINDS = [COLUMN["phrasing_present"], COLUMN["answer_present"]]


@dataclass(frozen=True, slots=True)
class Familiar:
    """The entries that a model may judge: those with these `digests` if it lists any, else those of these `kinds`."""

    digests: Keys  # sorted; an entry's digest changes with its wording
    kinds: Flags  # by `kind_of`

    def among(self, found: Candidates, features: Features) -> Flags:
        if len(self.digests):
            result: Flags = self.digests.take(self.digests.searchsorted(found.digests), mode="clip") == found.digests
            return result
        return self.kinds[kind_of(*features.values[:, _KINDS].T)]


def kind_of(has_phrasing: Floats | Flags, has_answer: Floats | Flags) -> Ints:
    return (2 * has_phrasing + has_answer).astype(np.intp)


@dataclass(frozen=True, slots=True)
class Lessons:
    """The questions that a model was fitted on, as sorted hashes, and how it did on each when that was held out."""

    keys: Keys
    right: Flags
    confidence: Floats

    def recall(self, keys: Keys, otherwise: Outcomes) -> Outcomes:
        """Asking a model a question that it was fitted on would flatter it."""
        place = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        seen = self.keys[place] == keys
        return Outcomes(
            np.where(seen, self.right[place], otherwise.right),
            np.where(seen, self.confidence[place], otherwise.confidence),
        )


@dataclass(frozen=True)
class Model:
    order: Scorer
    trust: Scorer
    familiar: Familiar
    lessons: Lessons
    affinity: Affinity
    cues: Cues
    head: Head | None
    reranker: str | None

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.order, self.trust)

    @cached_property
    def _scorer(self) -> PairScorer | None:
        return load_pair_scorer(self.reranker) if self.reranker else None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return feature_names(reranker=bool(self.reranker), with_head=bool(self.head))

    def extend(
        self, index: Index, query: Query, found: Candidates, features: Features, base: Floats, known: Flags
    ) -> Features:
        """Add the learned features of the `known` candidates. `base` holds the default ranker's scores."""
        chosen = known.nonzero()[0]
        parts = [rerank(self._scorer, index, query, found, features, base, chosen)] if self._scorer else []
        pairs = Pairs.of(query, found, features, chosen)
        parts.append(affinity.gaps(np.concatenate([self.affinity(pairs), self.cues(pairs)], axis=1), known[chosen]))
        if self.head:
            classes = self.familiar.digests.searchsorted(found.digests[chosen])
            parts.append(head.head_features(self.head(Text.of(query)), classes))
        values = np.zeros((len(known), len(self.order.linear)), np.float32)
        values[:, : len(NAMES)] = features.values
        values[chosen, len(NAMES) :] = np.concatenate(parts, axis=1)
        return replace(features, values=values)

    def to_bytes(self) -> bytes:
        return saving.dump({name: getattr(self, name) for name in _PARTS}, {"reranker": self.reranker})

    @classmethod
    def from_bytes(cls, body: bytes) -> "Model":
        parts, settings = saving.restore(body, _PARTS)
        return cls(**parts, **settings)


_PARTS = {
    "order": Scorer,
    "trust": Scorer,
    "familiar": Familiar,
    "lessons": Lessons,
    "affinity": Affinity,
    "cues": Cues,
    "head": Head,
}


def feature_names(*, reranker: bool, with_head: bool) -> tuple[str, ...]:
    return NAMES + RERANKER_NAMES * reranker + affinity.NAMES + cues.NAMES + head.NAMES * with_head


def rerank(
    scorer: PairScorer, index: Index, query: Query, found: Candidates, features: Features, base: Floats, chosen: Ints
) -> Floats:
    """(chosen, RERANKER_NAMES): a cross-encoder's view of the few that the default ranker likes best."""
    top = np.argsort(-base[chosen], kind="stable")[:RERANK_DEPTH]
    texts = []
    for place in chosen[top].tolist():
        entry = int(found.entries[place])
        _, answer, _, rows = index.record(entry)
        row = int(found.rows[features.best_row(place)] - index.first_row[entry])
        texts.append(rows[row] or answer)
    scores = scorer.scores(query.text, texts) / 5
    values = np.zeros((len(chosen), len(RERANKER_NAMES)), np.float32)
    values[top] = np.column_stack([scores, scores - scores.max(), np.ones(len(top))])
    return values

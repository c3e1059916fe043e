"""What a knowledge base has learned, and how entries that it has not met still compete."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Keys, Query
from answerpick.knowledge.advisers import Advisers, VectorsOf
from answerpick.matching import affinity, cues, head, saving
from answerpick.matching.affinity import Affinity, Pairs
from answerpick.matching.cues import Cues
from answerpick.matching.features import COLUMN, NAMES, Features
from answerpick.matching.head import Head, Text
from answerpick.matching.learning import Outcomes
from answerpick.matching.ranker import Ranker
from answerpick.matching.scorer import Scorer
from answerpick.search.index import Index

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
    advisers: Advisers

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.order, self.trust)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return feature_names(self.advisers, with_head=bool(self.head))

    def extend(
        self, index: Index, query: Query, found: Candidates, features: Features, base: Floats, known: Flags
    ) -> Features:
        """Add the learned features of the `known` candidates. `base` holds the default ranker's scores."""
        chosen = known.nonzero()[0]
        parts = [self.advisers.opinions(index, query, found, features, base, chosen)]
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
        advisers = {"reranker": self.advisers.reranker, "signals": self.advisers.signals}
        return saving.dump({name: getattr(self, name) for name in _PARTS}, advisers)

    @classmethod
    def from_bytes(cls, body: bytes, vectors_of: VectorsOf) -> "Model":
        parts, settings = saving.restore(body, _PARTS)
        return cls(**parts, advisers=Advisers(**settings, vectors_of=vectors_of))


_PARTS = {
    "order": Scorer,
    "trust": Scorer,
    "familiar": Familiar,
    "lessons": Lessons,
    "affinity": Affinity,
    "cues": Cues,
    "head": Head,
}


def feature_names(advisers: Advisers, *, with_head: bool) -> tuple[str, ...]:
    return NAMES + advisers.names + affinity.NAMES + cues.NAMES + head.NAMES * with_head

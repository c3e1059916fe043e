"""Orders candidates, and says how likely each is to be right.

A hit's confidence is its share of the candidates' scores, times the trust that any of them is right. The share alone
would reward being the best of a bad set.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from answerpick.candidates import Candidates, Floats, Ints, Keys
from answerpick.matching.features import NAMES, Features
from answerpick.matching.scorer import Scorer

DEFAULTS = Path(__file__).with_name("defaults.json")
# Trust is judged from the best candidate's features, followed by these.
TRUST_EXTRAS = ("lead",)
EXACT_BONUS = 50
_EXACT_TRUST = 0.99
# Encoders hardly notice a negation, and labelled data has too few such pairs to learn from.
_OPPOSITE_PENALTY, _OPPOSITE_TRUST = 2, 0.6


@dataclass(frozen=True, slots=True)
class Ranker:
    order: Scorer
    trust: Scorer

    def rank(self, found: Candidates, features: Features, scores: Floats) -> tuple[Ints, Floats]:
        """Places among the candidates, best first, and their confidences in that order. `scores` come from `order`."""
        scores = scores + features.exact * np.float32(EXACT_BONUS)
        scores[features.opposite] -= _OPPOSITE_PENALTY
        order = np.lexsort((found.keys, -scores))
        best = order[0]
        lead = shares(scores[order], found.answer_keys[order])
        trust = _EXACT_TRUST
        if not features.exact[best]:
            judged = np.append(features.values[best], lead[0])
            trust = 1 / (1 + math.exp(-max(float(self.trust(judged)), -50)))
            trust *= _OPPOSITE_TRUST if features.opposite[best] else 1
        # Entries that won through the very same phrasing differ in something that the question did not say.
        row = features.best_row(best)
        twins = found.owner[(found.wording == found.wording[row]) & ~found.passage]
        if not found.passage[row] and (twins != best).any():
            tied = scores.copy()
            tied[twins] = scores[best]
            order = np.lexsort((found.keys, -scores, -tied))
            lead = shares(tied[order], found.answer_keys[order])
        return order, lead * np.float32(trust)


def shares(scores: Floats, answer_keys: Keys) -> Floats:
    """A softmax over scores in falling order, in which entries with one answer do not compete."""
    odds = np.exp(scores - scores[0])
    rivals = dict(zip(answer_keys[::-1].tolist(), odds[::-1].tolist(), strict=True))
    result: Floats = odds / math.fsum(rivals.values())
    return result


@cache
def default_ranker(*, vectors: bool, names: tuple[str, ...] = NAMES) -> Ranker:
    """The shipped weights, for a question with a vector or with words alone, over the features called `names`."""
    weights = json.loads(DEFAULTS.read_bytes())["vectors" if vectors else "words"]
    return Ranker(Scorer.weighing(weights["order"], names), Scorer.weighing(weights["trust"], names + TRUST_EXTRAS))

"""Texts as TF-IDF vectors, compared by cosine."""

import math
from collections import Counter
from collections.abc import Sequence

from answerpick.text.terms import normalise, terms


class TfIdf:
    def __init__(self, texts: Sequence[str]) -> None:
        """`texts` show how common each word is."""
        self._count = len(texts)
        self._frequency = Counter(term for text in texts for term in set(terms(normalise(text))))

    def scores(self, text: str, candidates: Sequence[str]) -> list[float]:
        own = self._vector(text)
        return [sum(own.get(term, 0) * value for term, value in self._vector(c).items()) for c in candidates]

    def _vector(self, text: str) -> dict[int, float]:
        counts = Counter(terms(normalise(text)))
        vector = {t: n * math.log((self._count + 2) / (self._frequency[t] + 1)) for t, n in counts.items()}
        length = math.hypot(*vector.values())
        return {term: value / length for term, value in vector.items()}

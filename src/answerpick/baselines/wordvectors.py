"""Texts as the idf-weighted sum of their word vectors, compared by cosine."""

from collections import Counter
from collections.abc import Sequence
from math import log
from pathlib import Path

import numpy as np

from answerpick.candidates import Floats
from answerpick.formats import wordvectors
from answerpick.text.terms import normalise, words


class WordVectors:
    def __init__(self, answers: Sequence[str], file: Path) -> None:
        """`file` is a GloVe or word2vec file. Words that no answer has are ignored."""
        texts = [words(normalise(answer)) for answer in answers]
        frequency = Counter(word for text in texts for word in set(text))
        vectors, self._size = wordvectors.read(file, frequency)
        self._weighted = {word: vector * log(len(texts) / frequency[word]) for word, vector in vectors.items()}
        self._answers = np.array([self._vector(text) for text in texts])

    def scores(self, question: str) -> Floats:
        """A score for every answer."""
        result: Floats = self._answers @ self._vector(words(normalise(question)))
        return result

    def _vector(self, text: list[str]) -> Floats:
        total = np.sum(
            [np.zeros(self._size, np.float32), *(self._weighted[w] for w in text if w in self._weighted)], axis=0
        )
        result: Floats = total / max(float(np.linalg.norm(total)), 1e-9)
        return result

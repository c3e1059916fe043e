"""Postings and BM25. Postings hold raw counts, so that edits never make stored numbers stale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Floats, Ints, Query, runs
from answerpick.text.terms import Terms, pairs

K1 = 1.2
B = 0.75


@dataclass(frozen=True, slots=True)
class Postings:
    """For each word and each pair of adjacent words, the rows that have it and how often."""

    terms: Terms  # sorted
    starts: Ints  # (terms + 1,)
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, text: Terms, lengths: NDArray[np.int32], first_row: int = 0) -> "Postings":
        """Index rows whose terms lie end to end in `text`, each closed by a zero."""
        rows = np.arange(first_row, first_row + len(lengths), dtype=np.uint32).repeat(lengths + 1)
        word = text != 0
        pair = word[:-1] & word[1:]
        keys = np.concatenate([text[word], pairs(text[:-1][pair], text[1:][pair])]).astype(np.uint64)
        keys <<= np.uint64(32)
        keys |= np.concatenate([rows[word], rows[:-1][pair]])
        keys.sort()
        edges = runs(keys)
        keys = keys[edges[:-1]]
        terms = (keys >> np.uint64(32)).astype(np.uint32)
        starts = runs(terms)
        return cls(terms[starts[:-1]], starts, keys.astype(np.int32), np.diff(edges).clip(max=255).astype(np.uint8))

    def find(self, terms: Terms) -> tuple[Ints, Ints]:
        """Where each term's postings start, and how many there are."""
        starts = self.starts[self.terms.searchsorted(terms)]
        return starts, self.starts[self.terms.searchsorted(terms, "right")] - starts


def idf(frequencies: Ints, rows: int) -> Floats:
    return np.log((rows + 1) / (frequencies + 0.5)).astype(np.float32)


def damping(relative_lengths: Floats) -> Floats:
    """The count at which a term earns half of its weight in a row."""
    return K1 * (1 - B) + K1 * B * relative_lengths


def saturate(counts: NDArray[np.uint8] | Floats, damping: Floats) -> Floats:
    result: Floats = counts / (counts + damping)
    return result


def matches(query: Query, text: Terms, lengths: NDArray[np.int32]) -> tuple[Floats, Floats]:
    """How often each row has each query term (rows, terms), and where each word first stands (rows, words)."""
    width = len(query.terms)
    words = query.terms[: query.words]  # sorted
    # A table of low bits discards most of the text before the slower search.
    table = np.zeros(1 << 12, np.bool_)
    table[words & 0xFFF] = True
    at = table.take(text & 0xFFF).nonzero()[0]
    found = text[at]
    word = words.searchsorted(found)
    real = words.take(word, mode="clip") == found
    at, word = at[real], word[real]

    ends = (lengths + 1).cumsum()
    row = ends.searchsorted(at, "right")
    pair = query.pair_at[word[:-1], word[1:]]
    adjacent = (pair >= 0) & (at[1:] - at[:-1] == 1)
    cell = row * width
    cells = np.concatenate([cell + word, (cell[1:] + pair)[adjacent]])
    counts = np.bincount(cells, minlength=len(lengths) * width).astype(np.float32).reshape(len(lengths), width)

    first = np.full(len(lengths) * query.words, np.inf, np.float32)
    np.minimum.at(first, row * query.words + word, (at - (ends - lengths - 1)[row]).astype(np.float32))
    return counts, first.reshape(len(lengths), query.words)

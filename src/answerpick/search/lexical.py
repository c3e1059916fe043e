"""Postings and BM25. Postings hold raw counts, so that edits never make stored numbers stale."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Ints, Query, runs
from answerpick.text.terms import Terms, pairs

K1 = 1.2
B = 0.75
LONGEST = 4_095
"""A row with more terms counts as having this many."""
_SORTED_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Postings:
    """For each word and each pair of adjacent words, the rows that have it and how often."""

    terms: Terms  # sorted
    starts: Ints  # (terms + 1,)
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]
    sizes: NDArray[np.uint16]  # the rows', which here are read in order and not at random

    @classmethod
    def of(cls, text: Terms, lengths: NDArray[np.int32], passage: Flags, first_row: int = 0) -> "Postings":
        """Index rows whose terms lie end to end in `text`, each closed by a zero."""
        rows = np.arange(first_row, first_row + len(lengths), dtype=np.uint32).repeat(lengths + 1)
        word = text != 0
        pair = word[:-1] & word[1:]
        terms = np.concatenate([text[word], pairs(text[:-1][pair], text[1:][pair])])
        rows = np.concatenate([rows[word], rows[:-1][pair]])
        # Sorting takes many times the memory of its result, so a range of terms is done at a time.
        bounds = np.linspace(0, 2**32, len(terms) // _SORTED_AT_ONCE + 2, dtype=np.int64).tolist()
        ranges = ((terms >= low) & (terms <= high - 1) for low, high in pairwise(bounds))
        parts = zip(*(_counted(terms[chosen], rows[chosen]) for chosen in ranges), strict=True)
        distinct, sizes, holders, counts = map(np.concatenate, parts)
        return cls(
            distinct,
            np.concatenate([[0], sizes.cumsum()]),
            holders,
            counts,
            sizes_of(lengths, passage)[holders - first_row],
        )

    def find(self, terms: Terms) -> tuple[Ints, Ints]:
        """Where each term's postings start, and how many there are."""
        starts = self.starts[self.terms.searchsorted(terms)]
        return starts, self.starts[self.terms.searchsorted(terms, "right")] - starts


def _counted(terms: Terms, rows: NDArray[np.uint32]) -> tuple[Terms, Ints, NDArray[np.int32], NDArray[np.uint8]]:
    """The different terms, how many rows have each, those rows, and how often each has it."""
    keys = terms.astype(np.uint64) << np.uint64(32) | rows
    keys.sort()
    edges = runs(keys)
    keys = keys[edges[:-1]]
    terms = (keys >> np.uint64(32)).astype(np.uint32)
    starts = runs(terms)
    return terms[starts[:-1]], np.diff(starts), keys.astype(np.int32), np.diff(edges).clip(max=255).astype(np.uint8)


def sizes_of(lengths: NDArray[np.int32], passage: Flags) -> NDArray[np.uint16]:
    """Each row's length and kind in one number."""
    result: NDArray[np.uint16] = (np.minimum(lengths, LONGEST) * 2 + passage).astype(np.uint16)
    return result


def idf(frequencies: Ints, rows: int) -> Floats:
    return np.log((rows + 1) / (frequencies + 0.5)).astype(np.float32)


def damping(relative_lengths: Floats) -> Floats:
    """The count at which a term earns half of its weight in a row."""
    return K1 * (1 - B) + K1 * B * relative_lengths


def saturate(counts: NDArray[np.uint8] | Floats, damping: Floats) -> Floats:
    result: Floats = counts / (counts + damping)
    return result


def summed(rows: Ints, gains: Floats) -> tuple[Ints, Floats]:
    """The different rows in ascending order, and the sum of each one's gains."""
    # A gain rides in the low bits of its row, since sorting values is several times quicker than sorting places.
    keys = rows << 32 | gains.astype(np.float32, copy=False).view(np.uint32)
    keys.sort()
    rows = keys >> 32
    edges = runs(rows)
    totals = np.concatenate([[0], keys.astype(np.uint32).view(np.float32).cumsum(dtype=np.float64)])
    return rows[edges[:-1]], np.diff(totals[edges]).astype(np.float32)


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

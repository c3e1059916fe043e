"""The arrays that search hands to matching. A row is one phrasing, or one passage of an answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]  # float32 in practice, which NumPy's types cannot follow through arithmetic
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Query:
    """An analysed question.

    `terms` holds its `words` distinct words, then its distinct pairs of adjacent words. `pair_at[i, j]` is the place in
    `terms` of word i followed by word j, or -1. `form` holds terms for how it opens and its function words.
    `vector` is None when no encoder can read the text.
    """

    text: str
    terms: NDArray[np.uint32]
    words: int
    pair_at: Ints
    form: NDArray[np.uint32]
    wording: int
    negated: bool
    chinese: bool
    vector: Floats | None


@dataclass(frozen=True, slots=True)
class Candidates:
    """The entries that a ranker sees, in first-stage order, with all their rows, each entry's phrasings first."""

    entries: Ints  # (entries,) places in the index
    keys: Keys  # (entries,) hashes of the ids
    digests: Keys  # (entries,) hashes of the ids and wording
    answer_keys: Keys  # (entries,) equal where the answers are the same text
    weights: Floats  # (terms,) how telling each of the query's terms is
    seen: Flags  # (terms,) whether any entry has the term
    rows: Ints  # (rows,) places in the index
    owner: Ints  # (rows,) places in `entries`
    passage: Flags  # (rows,)
    wording: Keys  # (rows,)
    negated: Flags  # (rows,)
    shapes: NDArray[np.uint16]  # (rows,)
    length: NDArray[np.int32]  # (rows,) terms
    content: NDArray[np.int32]  # (rows,) terms other than function words
    text: NDArray[np.uint32]  # the rows' terms end to end, each row closed by a zero
    counts: Floats  # (rows, terms)
    bm25: Floats  # (rows, terms) counts, saturated and normalised for length
    first: Floats  # (rows, words) where each word first stands; infinite if nowhere
    cosine: Floats  # (rows,) rescaled so that unrelated texts are near 0
    vectors: NDArray[np.int8]  # (rows, width)
    scales: Floats  # (rows,) what makes each a unit vector
    unrelated: float


def spans(starts: Ints, lengths: NDArray[np.integer]) -> Ints:
    """The ranges from each start, of each length, end to end."""
    ends = lengths.cumsum()
    result: Ints = (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1] if len(ends) else 0)
    return result


def runs(ordered: NDArray[np.integer]) -> Ints:
    """Where each run of equal values starts, and last the end."""
    edges = np.empty(len(ordered) + 1, np.bool_)
    edges[0] = edges[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return edges.nonzero()[0]
